# Uniform-cost search. It takes no heuristic.
_target_: search.algorithms.best_first.dijkstra
