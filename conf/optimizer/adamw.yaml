# AdamW, which decays every weight. Any other argument of torch's class is a key too.
_target_: torch.optim.AdamW
lr: null  # by default model.learning_rate
betas: [0.9, 0.999]
weight_decay: 0.01  # on top of model.weight_decay
