# any.yaml says how these lines are chosen.
heuristic:
  - {name: gap}

search:
  - {name: idastar, when: {heuristic: [gap, pdb, max, exact]}}
