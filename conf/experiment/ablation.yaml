name: ablation
title: "Training targets at equal time"
notes:
  - Each target trains a 15-puzzle model for the same time from three seeds. The models are judged on the same
    generated instances, whose optima a pattern database proves, and each row is the mean of the three.
steps:
  - out: optima
    run: solve domain=puzzle15 instances=random:100
  - each: &models
      seed: [0, 1, 2]
      target: [value_iteration, deepcubea, horizon, walk_length, solutions]
    out: $target-$seed/train
    run: train domain=puzzle15 target=$target seed=$seed train.seconds=60
  - each: *models
    out: $target-$seed/evaluate
    run: evaluate domain=puzzle15 heuristic=learned heuristic.model=$root/$target-$seed/train/model label=$target
      seed=$seed instances=$root/optima/instances.csv
  - each: *models
    out: $target-$seed/solve
    run: solve domain=puzzle15 heuristic=learned heuristic.model=$root/$target-$seed/train/model label=$target
      seed=$seed instances=$root/optima/instances.csv search=beam search.width=256
