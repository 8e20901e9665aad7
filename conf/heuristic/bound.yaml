# The domain's own cheap lower bound.
_target_: heuristics.formulas.domain_bound
