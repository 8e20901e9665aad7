name: deepcubea
title: "The shipped models on DeepCubeA's test sets"
notes:
  - Each model runs with its default search. The 35-puzzle has no known optima, so compare its mean cost.
steps:
  - each: {domain: [puzzle15, puzzle24]}
    out: $domain/evaluate
    run: evaluate domain=$domain heuristic=learned instances=deepcubea
  - each: {domain: [puzzle15, puzzle24]}
    out: $domain/solve
    run: solve domain=$domain heuristic=learned instances=deepcubea
  - out: puzzle35/solve
    run: solve domain=puzzle35 heuristic=learned instances=deepcubea first=100
