name: pdb
_target_: heuristics.pdb.pattern_database
