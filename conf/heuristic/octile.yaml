# Grids: the distance by straight and diagonal moves on an empty map.
_target_: heuristics.geometry.octile
