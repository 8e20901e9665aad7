# These lines come before all others once a chain has trained a model. any.yaml says how they are chosen.
heuristic:
  - {name: learned}
