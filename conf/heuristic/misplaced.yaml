# Tiles: how many are not at home.
_target_: heuristics.formulas.misplaced
