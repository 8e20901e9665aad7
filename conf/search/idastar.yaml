# Iterative-deepening A*.
_target_: search.algorithms.ida_star.ida_star
prune: null  # parent, or sequences, which is the default where it is sound
