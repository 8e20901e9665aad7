name: idastar
_target_: search.algorithms.ida_star.ida_star
