# Squared error near the label, and absolute error far from it.
_target_: train.losses.huber
delta: 1.0  # the error at which one becomes the other
