# A sliding-tile puzzle of any size.
_target_: search.domains.tiles.Tiles
rows: ???
cols: ???
goal: ${preset:blank_last}  # blank_first, or any state; a public set brings its own
