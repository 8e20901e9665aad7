# Squared error.
_target_: train.losses.mse
