"""The small network in torch. `compiled.py` is its twin for search, and a test holds the two together."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from heuristics.networks.small.centring import Centring
from heuristics.networks.small.compiled import LARGEST_SUM
from heuristics.networks.small.sparse_layer import SparseLayer
from search.domain import Array, Symmetry


def later_layers(products: Tensor, tensors: Mapping[str, Tensor]) -> Tensor:
    """From the first layer's products to the outputs. `tensors` have the names that a model stores."""
    second = tensors["second.weight"]
    hidden = (products @ second.T).add_(tensors["second.bias"] - second @ tensors["centre"]).relu_()
    return nn.functional.linear(hidden, tensors["last.weight"], tensors["last.bias"]) * tensors["scale"]


class SmallModule(nn.Module):
    """One-hot (cell, value) -> `width` units in [0, 1] -> products of pairs -> `hidden` ReLUs -> outputs.

    With `features`, the cells are those that this function makes of the states.
    """

    scale: Tensor
    centre: Tensor

    def __init__(
        self,
        cells: int,
        values: int,
        width: int,
        hidden: int,
        outputs: int,
        move_cost: float,
        weight_decay: float,
        mirror: Symmetry | None,
        features: Callable[[Array], Array] = lambda states: states,
    ) -> None:
        super().__init__()
        self.values, self.largest_weight = values, LARGEST_SUM / (cells + 1)
        self.weight_decay, self.mirror, self.features = weight_decay, mirror, features
        self.first = nn.Parameter(torch.randn(cells * values, width) * 0.25 / cells**0.5)
        self.first_bias = nn.Parameter(torch.full((width,), 0.25))
        self.second = nn.Linear(width // 2, hidden)
        self.last = nn.Linear(hidden, outputs)
        self.register_buffer("centre", torch.zeros(width // 2))
        self.register_buffer("scale", torch.tensor(8.0 * move_cost))
        self.centring = Centring(cells * values)
        if mirror is not None:
            self._mirrored_rows = torch.as_tensor(mirror.inputs)
            self._symmetrise(weights := [parameter.detach() for parameter in self.parameters()])
            for each in weights:  # keep the mean of the biases and the spread of the weights
                each *= 0.5 if each.ndim == 1 else 0.5**0.5

    def forward(self, states: Tensor) -> Tensor:
        products = self._products(self.features(states.numpy()))
        return later_layers(products, self.state_dict(keep_vars=True))

    def _products(self, numbers: Array) -> Tensor:
        table: Tensor = self.first
        if self.values > len(numbers):  # as on a large graph, where a batch selects few of the rows
            used, places = np.unique(numbers, return_inverse=True)
            rows = np.arange(0, len(table), self.values)[:, None] + used
            table, numbers = (
                table.index_select(0, torch.from_numpy(rows.ravel())),
                places.astype(numbers.dtype),
            )
        return SparseLayer.apply(table, self.first_bias, numbers, len(table) // numbers.shape[1])

    @contextmanager
    def updating(self, rate: float) -> Iterator[None]:
        """Weights that start symmetric and get symmetric gradients stay so, and each state teaches twice."""
        if self.mirror is not None:
            self._symmetrise([parameter.grad for parameter in self.parameters()])
        with self.centring.update(self.first, self.first_bias):
            for weights in (self.first, self.second.weight):
                weights.detach().mul_(1 - rate * self.weight_decay)
            yield

    def after_round(self, states: Tensor) -> None:
        """Keep the weights tied and in the compiled network's range, and the inputs and products centred."""
        numbers = self.features(states.numpy())
        if self.mirror is not None:
            self._symmetrise(
                weights := list[Tensor](self.parameters())
            )  # an optimiser may treat twins unequally
            torch._foreach_mul_(weights, 0.5)
            numbers = np.concatenate([numbers, self.mirror(numbers)])
        self.centring.observe(numbers)
        self.first.clamp_(-self.largest_weight, self.largest_weight)
        self.first_bias.clamp_(-self.largest_weight, self.largest_weight)
        mean = self._products(numbers).mean(dim=0)
        # The same function, about a new centre.
        self.second.bias.add_(self.second.weight @ (mean - self.centre))
        self.centre.copy_(mean)

    def _symmetrise(self, tensors: Sequence[Any]) -> None:
        """To tensors shaped like the parameters, add those of the network that sees the mirror image, with
        the two halves of each layer exchanged."""
        first, first_bias, second, second_bias, last, last_bias = tensors
        width, hidden = len(first_bias), len(second_bias)
        mirrored = [
            first.index_select(0, self._mirrored_rows).roll(width // 2, 1),
            first_bias.roll(width // 2),
            second.roll((hidden // 2, width // 4), (0, 1)),
            second_bias.roll(hidden // 2),
            last.roll(hidden // 2, 1),
            last_bias.clone(),
        ]
        torch._foreach_add_(list(tensors), mirrored)
