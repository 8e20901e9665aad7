# A* over (node, action) pairs, by a network's action values.
_target_: search.algorithms.best_first.qstar
weight: 1.0  # in f = g + weight * h
batch_size: 100  # pairs taken at a time
