name: greedy
_target_: search.algorithms.best_first.greedy
