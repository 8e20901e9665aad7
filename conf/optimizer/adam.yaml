# Adam, in one fused kernel.
_target_: train.optimizers.adam
lr: null  # by default model.learning_rate
betas: null  # by default [0.9, 0.99] for the small network, and [0.9, 0.999] for others
eps: 1.0e-8  # for moves that cost 1
