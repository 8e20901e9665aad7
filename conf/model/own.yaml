# Your own torch module. Giving model.module implies this option.
_target_: heuristics.networks.own.Own
module: null  # a Python file with make_network(cells, values, outputs), or such a function's dotted name
options: {}  # its further arguments
batch_size: 1024  # states in a step
learning_rate: 0.001
decay: null  # if given, the rate is multiplied by this at each step, in place of train.schedule
calibrate: null  # fit the values to the costs of solutions; null leaves it to the loss
residual: true  # learn what the domain's cheap bound lacks; false learns h from the state alone
actions: false  # one more output for each action, for search=qstar and search.candidates
