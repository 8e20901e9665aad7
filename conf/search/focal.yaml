name: focal
_target_: search.algorithms.best_first.focal
