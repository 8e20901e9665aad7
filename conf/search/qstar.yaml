name: qstar
_target_: search.algorithms.best_first.qstar
