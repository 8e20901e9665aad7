name: nilsson
_target_: heuristics.formulas.nilsson
