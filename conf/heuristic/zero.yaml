name: zero
_target_: heuristics.formulas.zero
