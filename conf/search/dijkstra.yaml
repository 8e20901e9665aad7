name: dijkstra
_target_: search.algorithms.best_first.dijkstra
