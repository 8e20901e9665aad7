# The 24-puzzle.
_target_: search.domains.tiles.Tiles
rows: 5
cols: 5
goal: ${preset:blank_last}  # blank_first, or any state; a public set brings its own
