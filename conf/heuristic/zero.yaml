# 0 everywhere.
_target_: heuristics.formulas.zero
