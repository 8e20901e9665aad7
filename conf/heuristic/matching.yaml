name: matching
_target_: heuristics.matching.matching
