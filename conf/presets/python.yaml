# any.yaml says how these lines are chosen.
heuristic:
  - {name: pdb, when: {partitions: true, projects: true}}
