name: puzzle48
_target_: search.domains.tiles.Tiles
rows: 7
cols: 7
