name: textbook
title: "The textbook figures of heuristic search"
notes:
  - The 8-puzzle's classical heuristics and the shipped network against all exact distances, what each costs a
    search, and the cells that four searches expand on a grid.
steps:
  - each: {heuristic: [misplaced, gaschnig, manhattan, linear_conflict, learned]}
    out: $heuristic
    run: evaluate domain=puzzle8 heuristic=$heuristic
  - out: pdb
    run: evaluate domain=puzzle8 heuristic=pdb heuristic.partition=4-4 label="pdb 4-4"
  - out: pdb-blank-dropped
    run: evaluate domain=puzzle8 heuristic=pdb heuristic.partition=4-4 heuristic.keep_blank=false
      label="pdb 4-4, blank dropped"

  # A report shows exhibits in the order of their folders.
  - {out: 1-distances, run: exhibit topic=distances}
  - {out: 2-depth, run: exhibit topic=depth}
  - {out: 3-iterations, run: exhibit topic=iterations}
  - {out: 4-weights, run: exhibit topic=weights}
  - {out: 5-cup, run: exhibit topic=cup}
