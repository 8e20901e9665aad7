name: quickstart
title: "hstar quickstart"
notes:
  - Heuristics against the exact distances of the whole 8-puzzle. Then a 15-puzzle network, trained from nothing in
    this run, against Manhattan distance and additive 5-5-5 pattern databases on random instances.
steps:
  - out: puzzle8/distances
    run: distances domain=puzzle8
  - each: {heuristic: [misplaced, gaschnig, manhattan, linear_conflict]}
    out: puzzle8/$heuristic
    run: evaluate domain=puzzle8 heuristic=$heuristic
  - out: puzzle8/pdb
    run: evaluate domain=puzzle8 heuristic=pdb heuristic.partition=4-4 label="pdb 4-4"

  - out: puzzle15/train
    run: train domain=puzzle15 train.seconds=60
  - out: puzzle15/solve-pdb
    run: solve domain=puzzle15 heuristic=pdb heuristic.partition=5-5-5 label="pdb 5-5-5" instances=random:30
  - out: puzzle15/solve-manhattan
    run: solve domain=puzzle15 heuristic=manhattan instances=random:30 limits.nodes=1_000_000_000
  - out: puzzle15/solve-learned
    run: solve domain=puzzle15 heuristic=learned heuristic.model=$root/puzzle15/train/model label=learned
      instances=random:30

  # The optima are those that the pattern database proved.
  - out: puzzle15/evaluate-manhattan
    run: evaluate domain=puzzle15 heuristic=manhattan instances=$root/puzzle15/solve-pdb/instances.csv
  - out: puzzle15/evaluate-pdb
    run: evaluate domain=puzzle15 heuristic=pdb heuristic.partition=5-5-5 label="pdb 5-5-5"
      instances=$root/puzzle15/solve-pdb/instances.csv
  - out: puzzle15/evaluate-learned
    run: evaluate domain=puzzle15 heuristic=learned heuristic.model=$root/puzzle15/train/model label=learned
      instances=$root/puzzle15/solve-pdb/instances.csv
