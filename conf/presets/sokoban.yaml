# any.yaml says how these lines are chosen.
heuristic:
  - {name: matching}

search:
  - {name: bwas, weight: 1.25, batch_size: 1, when: {heuristic: deepcubea}}
  # Chosen on boxoban-held-out. A batch buys short solutions with a shorter tail than a low weight does.
  - {name: bwas, weight: 1.0, batch_size: 20, when: {heuristic: learned}}
