# Weighted A* that goes on at ever lower weights.
_target_: search.algorithms.best_first.anytime
weight: 3.0  # the first, in f = g + weight * h
decay: 0.5  # the share of its excess over 1 that each round keeps
batch_size: 1  # nodes expanded at a time
