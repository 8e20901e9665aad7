name: mst
_target_: heuristics.spanning_trees.mst
