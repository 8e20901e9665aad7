# any.yaml says how these lines are chosen.
search:
  - {name: beam, width: 4096, when: {heuristic: learned, size: 3}}
  - {name: idastar, when: {heuristic: [pdb, max, exact]}}
