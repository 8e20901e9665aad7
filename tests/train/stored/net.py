from torch import nn


def make_network(cells, values, outputs, units=4):
    layers = nn.Embedding(values, units), nn.Flatten(), nn.Dropout(0.1)
    return nn.Sequential(*layers, nn.Linear(units * cells, outputs))
