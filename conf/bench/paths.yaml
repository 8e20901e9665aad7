# Grids, roads and tours, all generated.
- each: {size: [128, 512], moves: [4, 8]}
  out: astar/grid$size-$moves-moves
  run: solve domain=grid domain.size=$size domain.moves=$moves search=astar instances=random:100
- each: {size: [100, 500]}
  out: astar/roads$size-euclidean
  run: solve domain=graph domain.size=$size heuristic=euclidean search=astar instances=random:20
- each: {search: [astar, dfbnb]}
  out: $search/tsp15-mst
  run: solve domain=tsp domain.size=15 heuristic=mst search=$search instances=random:20
- each: {search: [astar, dfbnb]}
  out: $search/tsp30-held_karp
  run: solve domain=tsp domain.size=30 heuristic=held_karp search=$search instances=random:10 limits.nodes=20_000
