# any.yaml says how these lines are chosen.
heuristic:
  - {name: exact}

search:
  - {name: idastar, when: {heuristic: [exact, pdb, max]}}
