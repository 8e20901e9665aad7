"""The small network in torch. `compiled.py` is its twin for search, and a test holds the two together."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from heuristics.networks.small.compiled import LARGEST_SUM
from heuristics.networks.small.sparse_layer import SparseLayer


class SmallNetwork(nn.Module):
    """One-hot (cell, value) -> `width` units in [0, 1] -> products of pairs -> `hidden` ReLUs -> outputs."""

    scale: Tensor
    centre: Tensor

    def __init__(
        self, cells: int, values: int, width: int, hidden: int, outputs: int, move_cost: float
    ) -> None:
        super().__init__()
        self.values, self.largest_weight = values, LARGEST_SUM / (cells + 1)
        self.first = nn.Parameter(torch.randn(cells * values, width) * 0.25 / cells**0.5)
        self.first_bias = nn.Parameter(torch.full((width,), 0.25))
        self.second = nn.Linear(width // 2, hidden)
        self.last = nn.Linear(hidden, outputs)
        self.register_buffer("centre", torch.zeros(width // 2))
        self.register_buffer("scale", torch.tensor(8.0 * move_cost))

    def forward(self, states: Tensor) -> Tensor:
        bias = self.second.bias - self.second.weight @ self.centre
        hidden = (self._products(states) @ self.second.weight.T).add_(bias).relu_()
        return self.last(hidden) * self.scale

    def _products(self, states: Tensor) -> Tensor:
        return SparseLayer.apply(self.first, self.first_bias, states.numpy(), self.values)

    @torch.no_grad()
    def after_round(self, states: Tensor) -> None:
        """Keep the weights in the compiled network's range, and the products centred on `states`."""
        self.first.clamp_(-self.largest_weight, self.largest_weight)
        self.first_bias.clamp_(-self.largest_weight, self.largest_weight)
        mean = self._products(states).mean(dim=0)
        # The same function, about a new centre.
        self.second.bias.add_(self.second.weight @ (mean - self.centre))
        self.centre.copy_(mean)

    def mirrored(self, tensors: Sequence[Tensor], rows: Tensor) -> list[Tensor]:
        """Of tensors shaped like the parameters: those of the network that sees the inputs `rows` in place
        of its own, with the two halves of each layer exchanged."""
        first, first_bias, second, second_bias, last, last_bias = tensors
        width, hidden = len(first_bias), len(second_bias)
        return [
            first.index_select(0, rows).roll(width // 2, 1),
            first_bias.roll(width // 2),
            second.roll((hidden // 2, width // 4), (0, 1)),
            second_bias.roll(hidden // 2),
            last.roll(hidden // 2, 1),
            last_bias.clone(),
        ]
