name: puzzle8
_target_: search.domains.tiles.Tiles
rows: 3
cols: 3
