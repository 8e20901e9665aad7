name: puzzle24
_target_: search.domains.tiles.Tiles
rows: 5
cols: 5
