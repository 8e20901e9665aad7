_target_: my_network.Perceptron
units: 64  # of each hidden layer
