# The true distance, from a table or the domain's formula.
_target_: heuristics.exact.exact
