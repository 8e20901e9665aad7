# Manhattan distance, for tiles and four-way grids.
_target_: heuristics.formulas.manhattan
