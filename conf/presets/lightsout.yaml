# any.yaml says how these lines are chosen.
heuristic:
  - {name: exact}

search:
  - {name: bwas, weight: 5, batch_size: 1000, when: {heuristic: deepcubea}}
  - {name: bwas, weight: 3, batch_size: 3000, when: {heuristic: learned, size: 5}}
  - {name: beam, width: 3000, when: {heuristic: learned, size: 5}}
  - {name: idastar, when: {heuristic: [exact, pdb, max]}}
