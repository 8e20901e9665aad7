# Quantile regression. Its models are not calibrated by default, since that would undo the bias.
_target_: train.losses.pinball
quantile: 0.3  # below 0.5, an overestimate costs more than an underestimate
