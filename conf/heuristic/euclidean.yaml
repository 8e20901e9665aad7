# Straight-line distance, on a grid or a graph with coordinates.
_target_: heuristics.geometry.euclidean
