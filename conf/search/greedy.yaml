# Greedy best-first search.
_target_: search.algorithms.best_first.greedy
batch_size: 1  # nodes expanded at a time
