# The 48-puzzle.
_target_: search.domains.tiles.Tiles
rows: 7
cols: 7
goal: ${preset:blank_last}  # blank_first, or any state; a public set brings its own
