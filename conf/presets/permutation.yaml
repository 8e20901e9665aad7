# any.yaml says how these lines are chosen. With repeated colours, only a search that remembers its states
# can prove one unsolvable, so A* stays the default there.
heuristic:
  - {name: pdb}

search:
  - {name: idastar, when: {heuristic: [pdb, max, exact], distinct: true}}
