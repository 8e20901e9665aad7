# The 35-puzzle.
_target_: search.domains.tiles.Tiles
rows: 6
cols: 6
goal: ${preset:blank_last}  # blank_first, or any state; a public set brings its own
