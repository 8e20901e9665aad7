name: deepcubea-recipe
title: "DeepCubeA's training recipe"
notes:
  - DeepCubeA's network, with no built-in bound, on random walks alone. Its frozen copy is renewed every 5,000 steps if
    the loss is below a threshold. The thresholds, walk lengths and steps are those of DeepCubeA's train.sh.
  - On the 35- and 48-puzzle DeepCubeA also trains on the states of 200-step greedy searches, which this leaves out.
  - It is meant for a GPU (device=cuda). Choose a domain with only=, and a smaller budget with train.steps.
steps:
  - out: puzzle15/train
    run: train domain=puzzle15 target.refresh_loss=0.1 target.walk_length=500 train.steps=1_000_000
      model=resnet model.residual=false target=deepcubea
  - out: puzzle24/train
    run: train domain=puzzle24 target.refresh_loss=0.2 target.walk_length=500 train.steps=1_000_000
      model=resnet model.residual=false target=deepcubea
  - out: puzzle35/train
    run: train domain=puzzle35 target.refresh_loss=1.0 target.walk_length=1000 train.steps=1_000_000
      model=resnet model.residual=false target=deepcubea
  - out: puzzle48/train
    run: train domain=puzzle48 target.refresh_loss=1.0 target.walk_length=1000 train.steps=2_000_000
      model=resnet model.residual=false target=deepcubea
  - out: cube3/train
    run: train domain=cube3 target.refresh_loss=0.06 target.walk_length=30 train.steps=1_000_000
      model=resnet model.residual=false target=deepcubea
  - each: {domain: [puzzle15, puzzle24, puzzle35, puzzle48, cube3]}
    out: $domain/solve
    run: solve domain=$domain heuristic.model=$root/$domain/train/model label=deepcubea-recipe instances=random:100
