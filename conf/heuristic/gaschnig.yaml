# Tiles: the swaps with the blank that sort the board.
_target_: heuristics.formulas.gaschnig
