name: bound
_target_: heuristics.formulas.domain_bound
