# A trained network. It is not admissible.
_target_: heuristics.learned.learned
model: ${trained.model}  # a model's folder; by default the chain's, or else the one that ships
module: ${trained.module}  # the code of your own network, if the model is of one
conservative: false  # true lowers h until it seldom overestimates
calibrated: null  # false gives the network's raw values; by default as the model was saved
