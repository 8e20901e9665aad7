name: astar
_target_: search.algorithms.best_first.astar
