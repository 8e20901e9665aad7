# DeepCubeA's architecture and optimiser. With target=deepcubea, which it implies, its whole recipe.
kind: resnet
width: 5000
hidden: 1000
blocks: 4
batch_size: 10000
learning_rate: 0.001
decay: 0.9999993
calibrate: false
