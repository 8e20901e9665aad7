# The 8-puzzle.
_target_: search.domains.tiles.Tiles
rows: 3
cols: 3
goal: ${preset:blank_last}  # blank_first, or any state; a public set brings its own
