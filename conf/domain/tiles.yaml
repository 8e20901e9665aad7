# A sliding-tile puzzle of any size.
_target_: search.domains.tiles.Tiles
rows: ???
cols: ???
goal: ${preset:blank_last}  # or blank_first; a public set brings its own
