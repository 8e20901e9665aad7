# DeepCubeA's architecture, batch size and learning rate. experiment=deepcubea-recipe has its whole recipe.
_target_: heuristics.networks.resnet.ResNet
width: 5000  # of the first layer
hidden: 1000  # of the later ones
blocks: 4  # residual blocks of two layers
batch_size: 10000  # states in a step
learning_rate: 0.001
decay: 0.9999993  # if given, the rate is multiplied by this at each step, in place of train.schedule
calibrate: false  # fit the values to the costs of solutions; null leaves it to the loss
residual: true  # learn what the domain's cheap bound lacks; false learns h from the state alone
actions: false  # one more output for each action, for search=qstar and search.candidates
