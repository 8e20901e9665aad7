name: exact
_target_: heuristics.exact.exact
