# Uniform over the solvable states.
_target_: train.samplers.uniform
