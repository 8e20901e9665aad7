# any.yaml says how these lines are chosen.
heuristic:
  - {name: manhattan, when: {moves: 4}}
  - {name: octile}
