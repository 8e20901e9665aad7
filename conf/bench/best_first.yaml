# Anytime search at two sizes. A node limit keeps a hard instance from deciding the time.
- out: anytime/puzzle8-manhattan
  run: solve domain=puzzle8 heuristic=manhattan search=anytime instances=random:100
- out: anytime/puzzle15-manhattan
  run: solve domain=puzzle15 heuristic=manhattan search=anytime instances=random:4 limits.nodes=2_000_000
