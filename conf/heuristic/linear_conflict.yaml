# Tiles: Manhattan distance, and two moves for each tile that must leave its line.
_target_: heuristics.formulas.linear_conflict
