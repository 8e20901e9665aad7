# any.yaml says how these lines are chosen.
heuristic:
  - {name: zero, when: {coordinates: null}}
  - {name: euclidean}
