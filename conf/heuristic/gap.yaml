name: gap
_target_: heuristics.formulas.gap
