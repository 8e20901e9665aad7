name: manhattan
_target_: heuristics.formulas.manhattan
