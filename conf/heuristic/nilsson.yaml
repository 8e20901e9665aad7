# The 8-puzzle: Nilsson's sequence score. It is not admissible.
_target_: heuristics.formulas.nilsson
