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
    interleave,
    loader,
    multiply,
    shift_right,
    store,
    subtract,
    to_floats,
    to_shorts,
    where_unclipped,
    widen,
)
from search.domain import Array
from search.jit import Kernel, hook

_load_shorts, _load_floats = loader(np.int16, HALF), loader(np.float32, HALF)
_load_pairs = loader(np.int32, HALF // 2)
_ZEROS = np.zeros(HALF, np.int16)
_RAISED = 2**15  # added to each slope, to make it unsigned


class SparseLayer(torch.autograd.Function):
    """(table, bias, states, values) -> (count, width / 2) products of the clipped sums."""

    @staticmethod
    def forward(context: Any, table: Tensor, bias: Tensor, states: Array, values: int) -> Tensor:
        count, width = len(states), table.shape[1]
        clipped = np.empty((width // HALF, count, HALF), np.int16)
        products = table.new_empty(count, width // 2)
        context.saved = states, values, clipped, table.shape
        rows = np.empty((len(table) + 1) * BLOCK, np.int16)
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
def _round_block(weights: Array, block: int, out: Array, start: int) -> None:
    for unit in range(0, BLOCK, HALF):
        store(out, start + unit, to_shorts(multiply(_load_floats(weights, block * BLOCK + unit), ONE)))


@Kernel
def _forward(
    table: Array, bias: Array, states: Array, values: int, rows: Array, clipped: Array, products: Array
) -> None:
    last = len(table) * BLOCK  # the bias's row
    for block in range(len(clipped) // 2):  # one block of the table at a time, so that it stays in the cache
        for row in range(len(table)):
            _round_block(table[row], block, rows, row * BLOCK)
        _round_block(bias, block, rows, last)
        for i in range(len(states)):
            left, right = _load_shorts(rows, last), _load_shorts(rows, last + HALF)
            for cell in range(states.shape[1]):
                at = (cell * values + states[i, cell]) * BLOCK
                left, right = add(left, _load_shorts(rows, at)), add(right, _load_shorts(rows, at + HALF))
            left, right = clip(left, 0, ONE), clip(right, 0, ONE)
            store(clipped[2 * block, i], 0, left)
            store(clipped[2 * block + 1, i], 0, right)
            product = to_floats(multiply(widen(left), widen(right)))
            store(products[i], block * HALF, multiply(product, 1 / ONE**2))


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


@hook
def _slopes_of_sums(own: Any, partners: Any, slope: Any) -> Any:
    return add(where_unclipped(own, ONE, to_shorts(multiply(slope, to_floats(partners)))), _RAISED)


@hook
def _sum_of_slopes(slopes: Array, users: Array, start: int, end: int) -> Any:
    """Widening each slope is slow on x86, so neighbours are added as one int32, and parted at the end."""
    pairs = odds = _load_pairs(_ZEROS, 0)
    for user in range(start, end):
        pair = _load_pairs(slopes, users[user] * HALF)
        pairs, odds = add(pairs, pair), add(odds, shift_right(pair, 16))
    evens = subtract(pairs, multiply(odds, 2**16))
    return subtract(interleave(evens, odds), (end - start) * _RAISED)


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
    """Overwrites `clipped` with the slopes of the sums, in multiples of `step`, plus `_RAISED`."""
    _group_by_input(states, values, first, users)
    for block in range(len(clipped) // 2):
        lefts, rights = clipped[2 * block], clipped[2 * block + 1]
        for i in range(len(states)):
            left, right = _load_shorts(lefts[i], 0), _load_shorts(rights[i], 0)
            slope = multiply(_load_floats(slopes[i], block * HALF), 1 / (ONE * step))
            store(lefts[i], 0, _slopes_of_sums(left, right, slope))
            store(rights[i], 0, _slopes_of_sums(right, left, slope))
        for part in range(2 * block, 2 * block + 2):
            for row in range(len(gradient)):
                total = _sum_of_slopes(clipped[part], users, first[row], first[row + 1])
                store(gradient[row], part * HALF, multiply(to_floats(total), step))
