"""A network in plain torch: one-hot cells, then two hidden layers."""

from torch import nn


class Perceptron(nn.Module):
    def __init__(self, cells, values, outputs, units: int = 64):
        super().__init__()
        self.values = values
        hidden = nn.Linear(cells * values, units), nn.ReLU(), nn.Linear(units, units), nn.ReLU()
        self.layers = nn.Sequential(*hidden, nn.Linear(units, outputs))

    def forward(self, states):
        return self.layers(nn.functional.one_hot(states, self.values).flatten(1).float())
