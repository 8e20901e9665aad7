# any.yaml says how these lines are chosen.
heuristic:
  - {name: gap}

# Chosen on generated stacks, where the network guides a search no better than the gaps do.
search:
  - {name: bwas, weight: 1, batch_size: 256, when: {heuristic: learned, size: 40}}
  - {name: idastar, when: {heuristic: [gap, pdb, max, exact]}}
