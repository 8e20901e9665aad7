name: puzzle15
_target_: search.domains.tiles.Tiles
rows: 4
cols: 4
