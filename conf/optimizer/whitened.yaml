# Adam on gradients whose strongest directions are evened out. It learns more from each step.
_target_: train.optimizers.whitened
rank: 64  # of the directions, in each wide layer
lr: null  # by default model.learning_rate
betas: null  # by default [0.9, 0.99] for the small network, and [0.9, 0.999] for others
eps: 1.0e-8  # for moves that cost 1
