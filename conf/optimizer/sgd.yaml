# Gradient descent with momentum. Any other argument of torch's class is a key too.
_target_: torch.optim.SGD
lr: null  # by default model.learning_rate
momentum: 0.9
nesterov: false
