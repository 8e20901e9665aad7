name: compare
title: "Five ideas against the baseline"
notes:
  - The baseline is the small network with squared error, guiding a beam on the 8-puzzle. Each other row changes one part.
  - No model is calibrated, so that all are judged by what they learned.
baseline: loss=mse search=beam
steps:
  - out: optimal
    run: solve heuristic=manhattan instances=random:200
  - each: {seed: &seeds [0, 1, 2], change: [loss=mse, loss=cautious, sampler=near_goal, model=perceptron]}
    out: $change/$seed
    run: train,evaluate,solve $change label=$change seed=$seed instances=$root/optimal/instances.csv search.width=4
      train.steps=600 model.batch_size=512 model.learning_rate=0.003 model.calibrate=false
  - each: {seed: *seeds}
    out: search=lrta/$seed
    run: solve search=lrta heuristic.model=$root/loss=mse/$seed/model label=loss=mse seed=$seed
      instances=$root/optimal/instances.csv
  - out: heuristic=untidiness
    run: evaluate,solve heuristic=untidiness search=beam search.width=4 instances=$root/optimal/instances.csv
