# Recursive best-first search.
_target_: search.algorithms.rbfs.rbfs
prune: null  # parent, or sequences, which is the default where it is sound
