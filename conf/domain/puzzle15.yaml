# The 15-puzzle.
_target_: search.domains.tiles.Tiles
rows: 4
cols: 4
goal: ${preset:blank_last}  # blank_first, or any state; a public set brings its own
