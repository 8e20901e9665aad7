# Sokoban: the cheapest matching of boxes to goals.
_target_: heuristics.matching.matching
