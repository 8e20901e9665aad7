name: euclidean
_target_: heuristics.geometry.euclidean
