# What a command gets for the choices that it leaves open. In each group the first line wins
#   - whose `when` holds: of the domain's identity and the heuristic's name (a list means any of these),
#   - whose name is the one asked for, if one is, and
#   - whose target has every key that was given, so `search.weight=2` alone finds A*.
domain:
  - {name: puzzle8}

heuristic:
  - {name: pdb, when: {domain: tiles, rows: [2, 3, 4], cols: &sides [2, 3, 4, 5, 6, 7, 8]}}
  - {name: pdb, when: {domain: tiles, rows: *sides, cols: [2, 3, 4]}}
  - {name: pdb, when: {domain: tiles, rows: 5, cols: [5, 6]}}
  - {name: pdb, when: {domain: tiles, rows: 6, cols: 5}}
  - {name: linear_conflict, when: {domain: tiles}}
  - {name: gap, when: {domain: pancake}}
  - {name: zero}
  - {name: max, parts: [linear_conflict, gaschnig], when: {domain: tiles}}
  - {name: pdb}
  - {name: learned}
  - {name: file}
  - {name: max}

search:
  - {name: beam, width: 256, when: {heuristic: learned, rows: 3, cols: 3}}
  - {name: beam, width: 5000, taper: 1.5, when: {heuristic: learned, rows: 4, cols: 4}}
  - {name: beam, width: 42000, taper: 1.5, when: {heuristic: learned, rows: 5, cols: 5}}
  - {name: beam, width: 20000, when: {heuristic: learned, rows: 6, cols: 6}}
  - {name: beam, width: 20000, when: {heuristic: learned, rows: 7, cols: 7}}
  - {name: beam, width: 4096, when: {heuristic: learned}}
  - {name: idastar, when: {domain: [tiles, pancake], heuristic: [manhattan, linear_conflict, gap, pdb, max, exact]}}
  - {name: astar}
  - {name: beam, width: 4096}
  - {name: idastar}
  - {name: focal}
