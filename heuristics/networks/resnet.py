"""DeepCubeA's network (Agostinelli, McAleer, Shmakov and Baldi, 2019)."""

from contextlib import nullcontext

import torch
from torch import Tensor, nn


def _layer(inputs: int, outputs: int) -> list[nn.Module]:
    return [nn.Linear(inputs, outputs), nn.BatchNorm1d(outputs)]


class ResNet(nn.Module):
    """One-hot (cell, value) -> `width` -> `hidden` -> two-layer residual blocks -> `outputs`."""

    def __init__(self, cells: int, values: int, width: int, hidden: int, blocks: int, outputs: int) -> None:
        super().__init__()
        self.values, limit = values, (cells * values) ** -0.5
        self.first = nn.Parameter(torch.empty(cells * values, width).uniform_(-limit, limit))
        self.stem = nn.Sequential(nn.BatchNorm1d(width), nn.ReLU(), *_layer(width, hidden), nn.ReLU())
        self.blocks = nn.ModuleList(
            nn.Sequential(*_layer(hidden, hidden), nn.ReLU(), *_layer(hidden, hidden)) for _ in range(blocks)
        )
        self.last = nn.Linear(hidden, outputs)

    def forward(self, states: Tensor) -> Tensor:
        inputs = self.first.new_zeros(*states.shape, self.values).scatter_(2, states.long()[..., None], 1)
        with torch.autocast("cuda", torch.bfloat16) if inputs.is_cuda else nullcontext():
            units = self.stem(inputs.flatten(1) @ self.first)
            for block in self.blocks:
                units = (units + block(units)).relu()
        return self.last(units.float())  # 16 bits cannot tell 50.1 from 50.2
