"""The small network in torch. `compiled.py` is its twin for search, and a test holds the two together."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from heuristics.networks.compiled import HALF, LARGEST_SUM
from heuristics.networks.vectors import add, clip, loader, multiply, store, where_unclipped
from search.domain import Array
from search.jit import Kernel, hook

_load = loader(np.float32, HALF)
_ZEROS = np.zeros(HALF, np.float32)


class SmallNetwork(nn.Module):
    """One-hot (cell, value) -> `width` units clipped to [0, 1] -> products of pairs -> `hidden` ReLUs -> 1."""

    scale: Tensor

    def __init__(self, cells: int, values: int, width: int, hidden: int, move_cost: float) -> None:
        super().__init__()
        self.values, self.largest_weight = values, LARGEST_SUM / (cells + 1)
        self.first = nn.Parameter(torch.randn(cells * values, width) * 0.25 / cells**0.5)
        self.first_bias = nn.Parameter(torch.full((width,), 0.25))
        self.second = nn.Linear(width // 2, hidden)
        self.last = nn.Linear(hidden, 1)
        self.register_buffer("scale", torch.tensor(8.0 * move_cost))

    def forward(self, states: Tensor) -> Tensor:
        products = _FirstLayer.apply(self.first, self.first_bias, states.numpy(), self.values)
        return self.last(self.second(products).relu_()).squeeze(1) * self.scale

    @torch.no_grad()
    def constrain(self) -> None:
        self.first.clamp_(-self.largest_weight, self.largest_weight)
        self.first_bias.clamp_(-self.largest_weight, self.largest_weight)


class _FirstLayer(torch.autograd.Function):
    """Sums only the rows that a state selects, in both directions, and fuses the activation."""

    @staticmethod
    def forward(context: Any, table: Tensor, bias: Tensor, states: Array, values: int) -> Tensor:
        count, width = len(states), table.shape[1]
        clipped, products = torch.empty(width // HALF, count, HALF), torch.empty(count, width // 2)
        context.saved = states, values, clipped, table.shape
        slices = table.detach().view(-1, width // HALF, HALF).transpose(0, 1).contiguous()
        _forward(slices.numpy(), bias.detach().numpy(), states, values, clipped.numpy(), products.numpy())
        return products

    @staticmethod
    def backward(context: Any, slopes: Tensor) -> tuple[Tensor, Tensor, None, None]:
        states, values, clipped, shape = context.saved
        first, users = np.zeros(shape[0] + 2, np.uint32), np.empty(states.size, np.uint32)
        gradient = torch.empty(shape)
        _backward(
            slopes.contiguous().numpy(), clipped.numpy(), states, values, first, users, gradient.numpy()
        )
        return gradient, gradient[:values].sum(dim=0), None, None  # a state has one value in its first cell


@Kernel
def _forward(table: Array, bias: Array, states: Array, values: int, clipped: Array, products: Array) -> None:
    for part in range(len(clipped)):  # one slice of the table at a time, so that it stays in the cache
        for i in range(len(states)):
            total = _load(bias, part * HALF)
            for cell in range(states.shape[1]):
                total = add(total, _load(table[part, np.uintp(cell * values + states[i, cell])], 0))
            total = clip(total, 0, 1)
            store(clipped[part, i], 0, total)
            if part % 2:
                store(products[i], part // 2 * HALF, multiply(total, _load(clipped[part - 1, i], 0)))


@hook
def _group_by_input(states: Array, values: int, first: Array, users: Array) -> None:
    """The states that select row r become users[first[r] : first[r + 1]]."""
    for i in range(len(states)):
        for cell in range(states.shape[1]):
            first[np.uintp(cell * values + states[i, cell] + 2)] += 1
    for row in range(1, len(first)):
        first[row] += first[row - 1]
    for i in range(len(states)):
        for cell in range(states.shape[1]):
            row = np.uintp(cell * values + states[i, cell] + 1)
            users[first[row]] = i
            first[row] += 1


@Kernel
def _backward(
    slopes: Array, clipped: Array, states: Array, values: int, first: Array, users: Array, gradient: Array
) -> None:
    """Overwrites `clipped` with the slopes of the sums."""
    _group_by_input(states, values, first, users)
    for pair in range(len(clipped) // 2):
        for i in range(len(states)):
            left, right = _load(clipped[2 * pair, i], 0), _load(clipped[2 * pair + 1, i], 0)
            slope = _load(slopes[i], pair * HALF)
            store(clipped[2 * pair, i], 0, where_unclipped(left, multiply(slope, right)))
            store(clipped[2 * pair + 1, i], 0, where_unclipped(right, multiply(slope, left)))
        for part in range(2 * pair, 2 * pair + 2):
            for row in range(len(gradient)):
                total = _load(_ZEROS, 0)
                for user in range(first[row], first[row + 1]):
                    total = add(total, _load(clipped[part, users[user]], 0))
                store(gradient[row], part * HALF, total)
