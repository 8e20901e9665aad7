# The searches in bounded memory, each at two sizes. A node limit keeps a hard instance from deciding the time.
- each: {search: [dfbnb, rbfs, smastar]}
  out: $search/puzzle8-manhattan
  run: solve domain=puzzle8 heuristic=manhattan search=$search instances=random:100
- each: {search: [dfbnb, rbfs]}
  out: $search/puzzle15-manhattan
  run: solve domain=puzzle15 heuristic=manhattan search=$search instances=random:10 limits.nodes=20_000_000
- out: smastar/puzzle15-manhattan
  run: solve domain=puzzle15 heuristic=manhattan search=smastar search.nodes=100_000 instances=random:4 limits.nodes=2_000_000
- each: {domain: [puzzle8, puzzle15]}
  out: external/$domain-manhattan
  run: solve domain=$domain heuristic=manhattan search=external search.folder=work instances=random:4 limits.memory_mb=16 limits.nodes=5_000_000
