name: linear_conflict
_target_: heuristics.formulas.linear_conflict
