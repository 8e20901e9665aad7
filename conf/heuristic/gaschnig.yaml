name: gaschnig
_target_: heuristics.formulas.gaschnig
