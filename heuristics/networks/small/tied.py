"""The small network with its weights made of far fewer parameters, so that each state teaches more.

The units come in copies, one for each symmetry of the domain's `InputStructure`. An input's weight is its
own term plus those of its factors, times its gates and the unit's region. Training expands these into the
small network's tensors at every step, and a model holds only those.
"""

import math
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch
from torch import Tensor, nn

from heuristics.networks.small.compiled import HALF, LARGEST_SUM
from heuristics.networks.small.module import later_layers
from heuristics.networks.small.sparse_layer import SparseLayer
from search.domain import Array
from search.inputs import InputStructure

_FACTOR = 0.5  # a factor's term learns at this share of the rate
_UNTIED = 0.5  # and so does what tells the copies apart, since a symmetry may move the goal
_FIRST_SUM = 0.25  # of a unit, on average, before training
_BIAS_CELLS = 4  # the bias may be as large as the weights of so many cells


class TiedModule(nn.Module):
    """`shares` say how often states select each input. The first layer is centred on them."""

    scale: Tensor
    centre: Tensor

    def __init__(
        self,
        structure: InputStructure,
        shares: Array,
        width: int,
        hidden: int,
        outputs: int,
        move_cost: float,
        weight_decay: float,
    ) -> None:
        super().__init__()
        (cells, self.values), (copies, inputs) = shares.shape, structure.symmetries.shape
        pairs, kinds = width // 2 // copies, hidden // copies
        self.weight_decay, self.largest_weight = weight_decay, LARGEST_SUM / (cells + _BIAS_CELLS)
        self._piece = math.gcd(pairs, HALF)
        self._rows = _pieces(structure.symmetries[:, : shares.size].T, pairs, self._piece)
        self._bias_row = _pieces(np.arange(copies)[None], pairs, self._piece)
        self._quotients = torch.from_numpy(structure.quotients())
        self._factors, self._gates = _numbered(structure.factors), _numbered(structure.gates)
        regions = structure.regions[np.arange(2 * pairs) % pairs % len(structure.regions)].T
        self._regions = torch.from_numpy(regions / np.sqrt((regions**2).mean(axis=0))).float().contiguous()
        padded = np.pad(shares.ravel(), (0, inputs - shares.size))
        self._shares = torch.from_numpy(padded[structure.symmetries.argsort()]).float()

        spread = 0.125 / cells**0.5
        self.own = nn.Parameter(torch.randn(inputs, 2 * pairs) * spread)
        self.factors = nn.Parameter(torch.randn(int(self._factors.max()) + 1, 2 * pairs) * spread)
        self.gates = nn.Parameter(torch.zeros(int(self._gates.max()) + 1, 2 * pairs))
        self.first_bias = _Tied(torch.full((2 * pairs,), _FIRST_SUM), copies, 2 * pairs)
        second, last = nn.Linear(width // 2, hidden), nn.Linear(hidden, outputs)
        self.second = _Tied(second.weight[:kinds], hidden, width // 2)
        # Copies turn off together, so each hidden unit starts at its kink, about the usual product.
        self.second_bias = _Tied(torch.zeros(kinds, 1), kinds, copies)
        self.last = _Tied(last.weight[:, :kinds, None], outputs, kinds, copies)
        self.last_bias = nn.Parameter(torch.zeros(outputs))
        self.register_buffer("centre", torch.full((width // 2,), _FIRST_SUM**2))
        self.register_buffer("scale", torch.tensor(8.0 * move_cost))

    def tensors(self) -> dict[str, Tensor]:
        """Those of the `SmallModule` that computes the same."""
        factors = nn.functional.embedding_bag(self._factors, self.factors, mode="sum")
        table = self.own.add(factors, alpha=_FACTOR) * self._regions
        for classes in self._gates.T:
            table = table * (1 + self.gates).index_select(0, classes)
        table = table.clamp(-self.largest_weight, self.largest_weight)
        largest_bias = _BIAS_CELLS * self.largest_weight
        bias = (self.first_bias() - self._shares @ table).clamp(-largest_bias, largest_bias)
        second = self.second.shared.unflatten(1, (len(self._quotients), -1))[:, self._quotients]
        return {
            "first": table.view(-1, self._piece).index_select(0, self._rows).view(-1, bias.numel()),
            "first_bias": bias.view(-1, self._piece)[self._bias_row].flatten(),
            "second.weight": second.flatten(2).flatten(0, 1).add(self.second.untied, alpha=_UNTIED),
            "second.bias": self.second_bias().flatten(),
            "centre": self.centre,
            "last.weight": self.last().flatten(1),
            "last.bias": self.last_bias,
            "scale": self.scale,
        }

    def forward(self, states: Tensor) -> Tensor:
        tensors = self.tensors()
        return later_layers(self._products(tensors, states), tensors)

    def _products(self, tensors: dict[str, Tensor], states: Tensor) -> Tensor:
        return SparseLayer.apply(tensors["first"], tensors["first_bias"], states.numpy(), self.values)

    @contextmanager
    def updating(self, rate: float) -> Iterator[None]:
        for weights in (self.own, self.factors, self.gates, *self.second.parameters()):
            weights.detach().mul_(1 - rate * self.weight_decay)
        yield

    def after_round(self, states: Tensor) -> None:
        """The same function, about the mean product of each unit's copies."""
        tensors, copies = self.tensors(), len(self._quotients)
        mean = self._products(tensors, states).view(len(states) * copies, -1).mean(dim=0).repeat(copies)
        shift = (tensors["second.weight"] @ (mean - self.centre)).view(-1, copies)
        self.second_bias.untied.add_(shift / _UNTIED)
        self.centre.copy_(mean)


class _Tied(nn.Module):
    """Weights of that shape: a part that the copies share, and one of each copy's own."""

    def __init__(self, shared: Tensor, *shape: int) -> None:
        super().__init__()
        self.shared, self.untied = nn.Parameter(shared.detach().clone()), nn.Parameter(torch.zeros(shape))

    def forward(self) -> Tensor:
        return self.shared.add(self.untied, alpha=_UNTIED)


def _numbered(partitions: Array) -> Tensor:
    """(inputs, partitions): the classes of all partitions, numbered together from 0."""
    apart = partitions.T * len(partitions) + np.arange(len(partitions))
    return torch.from_numpy(np.unique(apart, return_inverse=True)[1].reshape(apart.shape))


def _pieces(sources: Array, pairs: int, piece: int) -> Tensor:
    """Where each piece of the expanded rows lies in the table. sources[row, copy] is a row of the table,
    which has the left units of `pairs` products and then the right ones."""
    count = pairs // piece
    places = (2 * sources[:, None, :, None] + np.arange(2)[:, None, None]) * count + np.arange(count)
    return torch.from_numpy(places.reshape(len(sources), 2, -1, HALF // piece).swapaxes(1, 2).ravel())
