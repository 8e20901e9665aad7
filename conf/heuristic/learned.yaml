name: learned
_target_: heuristics.learned.learned
