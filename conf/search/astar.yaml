# A*, weighted and batched if you wish.
_target_: search.algorithms.best_first.astar
weight: 1.0  # in f = g + weight * h
batch_size: 1  # nodes expanded at a time
