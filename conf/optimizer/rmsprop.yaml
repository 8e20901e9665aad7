# RMSprop. Any other argument of torch's class is a key too.
_target_: torch.optim.RMSprop
lr: null  # by default model.learning_rate
alpha: 0.99  # of the running mean of squares
