# Tours: a minimum spanning tree of the cities that are left.
_target_: heuristics.spanning_trees.mst
