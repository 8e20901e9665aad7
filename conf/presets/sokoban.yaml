# any.yaml says how these lines are chosen.
heuristic:
  - {name: matching}

search:
  - {name: bwas, weight: 1.25, batch_size: 1, when: {heuristic: deepcubea}}
  # Chosen on boxoban-held-out. Wide batches buy short solutions with fewer nodes than low weights do.
  - {name: bwas, weight: 1.2, batch_size: 100, when: {heuristic: learned}}
