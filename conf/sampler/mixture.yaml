# Random walks away from the goal, and narrow beam searches towards it.
_target_: train.samplers.Mixture
search_share: null  # of the states come from the searches; by default target.search_share
search_width: null  # of the beams; by default target.search_width
search_length: null  # the moves after which a search starts again; by default as many as the longest walk
walk_length: null  # the longest walk; by default target.walk_length
curriculum: false  # begin with short walks, and double them whenever half are solved
