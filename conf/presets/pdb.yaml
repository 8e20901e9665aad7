# These lines come before all others in the stage `pdb`. any.yaml says how they are chosen.
heuristic:
  - {name: pdb}
