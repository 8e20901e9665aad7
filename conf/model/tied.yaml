# The small network, trained with weights that the domain's symmetries and geometry tie together.
_target_: heuristics.networks.small.network.Tied
width: 512  # of the first layer; a multiple of 128
hidden: 32  # of the second; a multiple of 4 and of the number of symmetries
weight_decay: 0.1  # of those two layers, as in AdamW
symmetric: true  # give each unit a copy for each symmetry
batch_size: 2048  # states in a step
learning_rate: 0.003
decay: null  # if given, the rate is multiplied by this at each step, in place of train.schedule
calibrate: null  # fit the values to the costs of solutions; null leaves it to the loss
residual: true  # learn what the domain's cheap bound lacks; false learns h from the state alone
actions: false  # one more output for each action, for search=qstar and search.candidates
