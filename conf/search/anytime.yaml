name: anytime
_target_: search.algorithms.best_first.anytime
