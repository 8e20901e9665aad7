# Cases of `hstar bench`, in the form that experiments/sweeps/__init__.py describes: each at two sizes.
- each: {size: [9, 11]}
  out: distances/pancake$size
  run: distances domain=pancake domain.size=$size
- each: {partition: [5-5-5, 6-6-3]}
  out: pdb/puzzle15-$partition
  run: pdb domain=puzzle15 heuristic.partition=$partition
- each: {size: [8, 10]}
  out: evaluate/pancake$size
  run: evaluate domain=pancake domain.size=$size heuristic=gap
- each: {domain: [puzzle15, puzzle24]}
  out: train/$domain
  run: train domain=$domain train.seconds=5

# A node limit keeps a hard instance from deciding the time.
- each: {search: [dijkstra, greedy, astar, focal, beam, idastar]}
  out: $search/puzzle8-manhattan
  run: solve domain=puzzle8 heuristic=manhattan search=$search instances=random:100
- each: {search: [dijkstra, greedy, astar, focal, beam]}
  out: $search/puzzle15-manhattan
  run: solve domain=puzzle15 heuristic=manhattan search=$search instances=random:4 limits.nodes=2_000_000
- each: {heuristic: [manhattan, pdb]}
  out: idastar/puzzle15-$heuristic
  run: solve domain=puzzle15 heuristic=$heuristic search=idastar instances=random:10 limits.nodes=50_000_000
- each: {search: [bwas, beam], domain: [puzzle15, puzzle24]}
  out: $search/$domain-learned
  run: solve domain=$domain heuristic=learned search=$search instances=random:4
