name: compare
title: "Five ideas against the baseline"
notes:
  - The baseline is the small network with squared error, guiding a beam on the 8-puzzle. Each other row changes one part.
  - No model is calibrated, so that all are judged by what they learned.
steps:
  - each: {seed: &seeds [0, 1, 2], change: [loss=mse, loss=cautious, sampler=near_goal, model=perceptron]}
    out: $change/$seed
    run: train,evaluate,solve $change label="$change" seed=$seed instances=random:100 search.width=4
      train.steps=1000 model.batch_size=1024 model.learning_rate=0.003 model.calibrate=false
  - each: {seed: *seeds}
    out: heuristic=untidiness/$seed
    run: evaluate,solve heuristic=untidiness seed=$seed instances=random:100 search=beam search.width=4
  - each: {seed: *seeds}
    out: search=lrta/$seed
    run: solve heuristic.model=$root/loss=mse/$seed/train/model label=loss=mse seed=$seed instances=random:100 search=lrta
