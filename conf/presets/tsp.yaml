# any.yaml says how these lines are chosen.
heuristic:
  - {name: held_karp}
