# The states of a file, drawn with replacement.
_target_: train.samplers.from_file
path: ???  # any file that instances= takes
