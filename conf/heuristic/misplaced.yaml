name: misplaced
_target_: heuristics.formulas.misplaced
