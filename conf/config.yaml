# The keys and their defaults are the fields of experiments.config.Config. A group's file names a target,
# and the group's keys are that target's parameters. What an unset group means is in presets/.
defaults:
  - _self_
  - domain: null
  - heuristic: null
  - search: null
  - model: null
  - target: null
  - experiment: null

# Stages name their own folders, so a file that changes these is refused.
hydra:
  run:
    dir: .
  sweep:
    dir: .
