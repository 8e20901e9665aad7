# any.yaml says how these lines are chosen.
heuristic:
  - {name: exact}

search:
  - {name: beam, width: 3000, when: {heuristic: learned, size: 5}}
  - {name: idastar, when: {heuristic: [exact, pdb, max]}}
