"""The small network's first layer and its activation, as one differentiable operation.

It sums only the rows that a state selects, in both directions. Fetching rows from the cache is the cost, so
they hold 16-bit integers: going forward those that search will use, and going back the slopes, scaled to fit.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from heuristics.networks.small.compiled import BLOCK, HALF, ONE
from heuristics.networks.small.vectors import (
    add,
    clip,
    loader,
    multiply,
    store,
    to_floats,
    to_shorts,
    where_unclipped,
    widen,
)
from search.domain import Array
from search.jit import Kernel, hook

_load_shorts, _load_floats = loader(np.int16, HALF), loader(np.float32, HALF)
_ZEROS = np.zeros(HALF, np.int16)


class SparseLayer(torch.autograd.Function):
    """(table, bias, states, values) -> (count, width / 2) products of the clipped sums."""

    @staticmethod
    def forward(context: Any, table: Tensor, bias: Tensor, states: Array, values: int) -> Tensor:
        count, width = len(states), table.shape[1]
        clipped = np.empty((width // HALF, count, HALF), np.int16)
        products = table.new_empty(count, width // 2)
        context.saved = states, values, clipped, table.shape
        rows = np.empty((len(table) + 1, BLOCK), np.int16)
        _forward(
            table.detach().numpy(), bias.detach().numpy(), states, values, rows, clipped, products.numpy()
        )
        return products

    @staticmethod
    def backward(context: Any, slopes: Tensor) -> tuple[Tensor, Tensor, None, None]:
        states, values, clipped, shape = context.saved
        first, users = np.zeros(shape[0] + 2, np.uint32), np.empty(states.size, np.uint32)
        gradient = slopes.new_empty(shape)
        floats = slopes.contiguous().numpy()
        levels = min(2**15, 2**31 // len(states)) - 1  # so that no sum of slopes overflows
        step = max(float(floats.max()), -float(floats.min()), 1e-20) / levels
        _backward(floats, step, clipped, states, values, first, users, gradient.numpy())
        return gradient, gradient[:values].sum(dim=0), None, None  # a state has one value in its first cell


@hook
def _round_block(weights: Array, block: int, out: Array) -> None:
    for unit in range(BLOCK):
        out[unit] = np.int32(np.rint(weights[np.uintp(block * BLOCK + unit)] * np.float32(ONE)))


@Kernel
def _forward(
    table: Array, bias: Array, states: Array, values: int, rows: Array, clipped: Array, products: Array
) -> None:
    for block in range(len(clipped) // 2):  # one block of the table at a time, so that it stays in the cache
        for row in range(len(table)):
            _round_block(table[row], block, rows[row])
        _round_block(bias, block, rows[-1])
        for i in range(len(states)):
            left, right = _load_shorts(rows[-1], 0), _load_shorts(rows[-1], HALF)
            for cell in range(states.shape[1]):
                selected = rows[np.uintp(cell * values + states[i, cell])]
                left, right = add(left, _load_shorts(selected, 0)), add(right, _load_shorts(selected, HALF))
            left, right = clip(left, 0, ONE), clip(right, 0, ONE)
            store(clipped[2 * block, i], 0, left)
            store(clipped[2 * block + 1, i], 0, right)
            store(
                products[i], block * HALF, multiply(multiply(to_floats(left), to_floats(right)), 1 / ONE**2)
            )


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
            place = np.uintp(cell * values + states[i, cell] + 1)
            users[first[place]] = i
            first[place] += 1


@Kernel
def _backward(
    slopes: Array,
    step: float,
    clipped: Array,
    states: Array,
    values: int,
    first: Array,
    users: Array,
    gradient: Array,
) -> None:
    """Overwrites `clipped` with the slopes of the sums, in multiples of `step`."""
    _group_by_input(states, values, first, users)
    for block in range(len(clipped) // 2):
        lefts, rights = clipped[2 * block], clipped[2 * block + 1]
        for i in range(len(states)):
            left, right = _load_shorts(lefts[i], 0), _load_shorts(rights[i], 0)
            slope = multiply(_load_floats(slopes[i], block * HALF), 1 / (ONE * step))
            store(lefts[i], 0, where_unclipped(left, ONE, to_shorts(multiply(slope, to_floats(right)))))
            store(rights[i], 0, where_unclipped(right, ONE, to_shorts(multiply(slope, to_floats(left)))))
        for part in range(2 * block, 2 * block + 2):
            for row in range(len(gradient)):
                total = widen(_load_shorts(_ZEROS, 0))
                for user in range(first[row], first[row + 1]):
                    total = add(total, widen(_load_shorts(clipped[part, users[user]], 0)))
                store(gradient[row], part * HALF, multiply(to_floats(total), step))
