"""DeepCubeA's network (Agostinelli, McAleer, Shmakov and Baldi, 2019)."""

from contextlib import nullcontext
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from heuristics.networks.network import Network
from search.domain import Domain
from search.errors import InputError, require_positive


@dataclass(frozen=True, kw_only=True)
class ResNet(Network):
    width: int = 5000
    hidden: int = 1000
    blocks: int = 4
    batch_size: int = 10_000
    decay: float | None = 0.9999993
    calibrate: bool | None = False

    kind = "resnet"

    def __post_init__(self) -> None:
        super().__post_init__()
        require_positive("model", width=self.width, hidden=self.hidden)
        if self.batch_size < 2 or self.blocks < 0:
            raise InputError("the resnet needs a model.batch_size of 2 or more, and model.blocks from 0 up")

    def new_module(
        self, domain: Domain, outputs: int, move_cost: float = 1.0, device: str = "cpu"
    ) -> nn.Module:
        cells, values = domain.rules.cells, domain.values
        return ResNetModule(cells, values, self.width, self.hidden, self.blocks, outputs).float()


def _has_bfloat16(device: torch.device) -> bool:
    """Cards before Ampere only emulate it, which is no faster than float32."""
    return torch.cuda.get_device_capability(device)[0] >= 8


def _layer(inputs: int, outputs: int) -> list[nn.Module]:
    return [nn.Linear(inputs, outputs), nn.BatchNorm1d(outputs)]


class ResNetModule(nn.Module):
    """One-hot (cell, value) -> `width` -> `hidden` -> two-layer residual blocks -> `outputs`."""

    mixed_precision = True

    def __init__(self, cells: int, values: int, width: int, hidden: int, blocks: int, outputs: int) -> None:
        super().__init__()
        self.values, limit = values, (cells * values) ** -0.5
        self.first = nn.Parameter(torch.empty(cells * values, width).uniform_(-limit, limit))
        self.stem = nn.Sequential(nn.BatchNorm1d(width), nn.ReLU(), *_layer(width, hidden), nn.ReLU())
        self.blocks = nn.ModuleList(
            nn.Sequential(*_layer(hidden, hidden), nn.ReLU(), *_layer(hidden, hidden)) for _ in range(blocks)
        )
        self.last = nn.Linear(hidden, outputs)

    def inputs(self, states: Tensor) -> Tensor:
        one_hot = self.first.new_zeros(*states.shape, self.values)
        return one_hot.scatter_(2, states.long()[..., None], 1).flatten(1)

    def forward(self, states: Tensor) -> Tensor:
        mixed = self.mixed_precision and states.is_cuda and _has_bfloat16(states.device)
        with torch.autocast("cuda", torch.bfloat16) if mixed else nullcontext():
            units = self.stem(self.inputs(states) @ self.first)
            for block in self.blocks:
                units = (units + block(units)).relu()
        return self.last(units.float())  # 16 bits cannot tell 50.1 from 50.2
