# Random walks away from the goal.
_target_: train.samplers.Walks
walk_length: null  # the longest walk; by default target.walk_length
curriculum: false  # begin with short walks, and double them whenever half are solved
