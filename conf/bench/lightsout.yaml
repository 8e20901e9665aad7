# Lights Out, on generated boards.
- each: {size: [4, 5]}
  out: distances/lightsout$size
  run: distances domain=lightsout domain.size=$size
- each: {size: [7, 50]}
  out: idastar/lightsout$size-exact
  run: solve domain=lightsout domain.size=$size heuristic=exact search=idastar instances=random:10
- each: {size: [5, 7]}
  out: train/lightsout$size
  run: train domain=lightsout domain.size=$size target=walk_length train.seconds=5
