name: ablation
title: "Ways of training, at equal time"
notes:
  - Each row trains a 15-puzzle model for the same time from three seeds, and is the mean of the three. The models
    are judged on the same generated instances, whose optima a pattern database proves.
  - DeepCubeA's target network may be renewed every 100 steps here, since no run reaches its 5,000.
steps:
  - out: optima
    run: solve domain=puzzle15 instances=random:100
  - each: {seed: &seeds [0, 1, 2], target: [value_iteration, horizon, walk_length, solutions]}
    out: $target-$seed/train
    run: train domain=puzzle15 seed=$seed train.seconds=10 target=$target
  - each: {seed: *seeds}
    out: deepcubea-$seed/train
    run: train domain=puzzle15 seed=$seed train.seconds=10 target=deepcubea target.refresh_steps=100
  - each: {seed: *seeds}
    out: walks_only-$seed/train
    run: train domain=puzzle15 seed=$seed train.seconds=10 target.search_share=0
  - each: {seed: *seeds}
    out: no_symmetry-$seed/train
    run: train domain=puzzle15 seed=$seed train.seconds=10 model.symmetric=false
  - each: {seed: *seeds}
    out: no_calibration-$seed/train
    run: train domain=puzzle15 seed=$seed train.seconds=10 model.calibrate=false
  - each: &models
      seed: *seeds
      way: [value_iteration, walks_only, no_symmetry, no_calibration, horizon, solutions, walk_length, deepcubea]
    out: $way-$seed/evaluate
    run: evaluate domain=puzzle15 heuristic.model=$root/$way-$seed/train/model label=$way seed=$seed
      instances=$root/optima/instances.csv
  - each: *models
    out: $way-$seed/solve
    run: solve domain=puzzle15 heuristic.model=$root/$way-$seed/train/model label=$way seed=$seed
      instances=$root/optima/instances.csv search.width=256 search.taper=0 limits.nodes=1_000_000
