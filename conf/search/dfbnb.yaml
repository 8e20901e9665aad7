# Depth-first branch and bound.
_target_: search.algorithms.dfbnb.dfbnb
prune: null  # parent, or sequences, which is the default where it is sound
