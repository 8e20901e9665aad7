# Any heuristic guides, and an admissible one proves cost <= weight * optimum.
_target_: search.algorithms.best_first.focal
bound: null  # the admissible one; by default the domain's best
weight: 1.1
batch_size: 32  # nodes expanded at a time
