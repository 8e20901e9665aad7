# Cases of `hstar bench`, in the form that experiments/sweeps/__init__.py describes.
- out: distances/cube2
  run: distances domain=cube2
- out: distances/cube3
  run: distances domain=cube3 depth=6
- out: pdb/cube3
  run: pdb domain=cube3
- each: {domain: [cube2, cube3]}
  out: train/$domain
  run: train domain=$domain train.seconds=5
- out: idastar/cube3-pdb
  run: solve domain=cube3 instances=random:1 limits.nodes=20_000_000
- out: bwas/cube2-learned
  run: solve domain=cube2 heuristic=learned instances=random:100
