# Iterative-deepening A*.
_target_: search.algorithms.ida_star.ida_star
prune: null  # parent, or sequences, which is the default where it is sound
guide: null  # a heuristic, such as learned, that finds a solution first, for IDA* to prove or improve
