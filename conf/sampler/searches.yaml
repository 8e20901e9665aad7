# Narrow beam searches that the frozen network guides. Each layer is a group.
_target_: train.samplers.Searches
search_width: null  # of the beams; by default target.search_width
search_length: null  # the moves after which a search starts again; by default as many as the longest walk
walk_length: null  # the longest walk; by default target.walk_length
