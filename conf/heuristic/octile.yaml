name: octile
_target_: heuristics.geometry.octile
