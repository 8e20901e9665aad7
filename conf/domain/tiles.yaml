name: tiles
_target_: search.domains.tiles.Tiles
