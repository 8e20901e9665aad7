name: puzzle35
_target_: search.domains.tiles.Tiles
rows: 6
cols: 6
