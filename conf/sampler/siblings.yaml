# All the children of states on random walks. The children of one state are a group.
_target_: train.samplers.Siblings
walk_length: null  # the longest walk; by default target.walk_length
curriculum: false  # begin with short walks, and double them whenever half are solved
