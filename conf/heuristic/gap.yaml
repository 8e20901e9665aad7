# Pancakes: the neighbours that are not neighbours in the goal.
_target_: heuristics.formulas.gap
