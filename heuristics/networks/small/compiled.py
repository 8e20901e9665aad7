"""The small network's forward pass in integers, inside the search kernels.

The first layer is a sum of one int16 row for each cell. A thread's memo keeps the last state that it
evaluated and that state's sums, so the next one costs only the rows of the cells that differ: four for a
sibling on a tile puzzle. Integer sums are exact, so a value never depends on what was evaluated before it.
The second layer is an int8 matrix product over four states at a time, and the last is in floats.
"""

import math
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from heuristics.networks.model import Model
from heuristics.networks.output import calibration_hook
from heuristics.networks.small.dot_products import dot_products
from heuristics.networks.small.vectors import (
    add,
    clip,
    differing_lanes,
    loader,
    multiply,
    shift_right,
    store,
    subtract,
    to_bytes,
)
from search.compiler.intrinsics import prefetch, trailing_zeros
from search.domain import Array, Domain, Features, Rules
from search.expansion import copy_hook
from search.heuristic import Estimator
from search.jit import Hook, Kernel, hook

ONE = 512  # 1.0 in the first layer's sums
LARGEST_SUM = 63.0  # beyond it int16 would wrap; training keeps the weights small enough
BLOCK = 128  # first-layer units summed at once; unit i of a block is multiplied by unit i + HALF
HALF = BLOCK // 2
_ROWS_AT_ONCE = 256  # so that rounding them stays in the cache


class Weights(NamedTuple):
    first: Array  # ((cells * values + 1) * width,) int16: a row for each (cell, value), then the bias
    second: Array  # (hidden * width / 2,) int8
    units: Array  # (hidden / 4 * 2 * 16,) float32: the scale and the bias of four hidden units, four times
    last: Array  # (outputs * hidden / 4 * 16,) float32: an output's weights of four hidden units, four times
    biases: Array  # (outputs,)
    curve: Array  # the calibration's
    per_spacing: float
    residual: bool

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for array in (self.first, self.second, self.units, self.last, self.curve))


def quantise(domain: Domain, model: Model) -> Weights:
    """The model's tensors are the parameters of `SmallModule`."""
    tensors, calibration = model.tensors, model.calibration
    first = _aligned((len(tensors["first"]) + 1, len(tensors["first_bias"])), np.int16)
    for start in range(0, len(first) - 1, _ROWS_AT_ONCE):
        part = slice(start, start + _ROWS_AT_ONCE)
        first[:-1][part] = np.rint(tensors["first"][part] * ONE)
    bias = first[-1]
    bias[:] = np.rint(tensors["first_bias"] * ONE + 0.5)  # the activation drops one bit
    if domain.implied_value is not None and model.architecture.features is None:
        rows = first[:-1].reshape(domain.rules.cells, domain.values, -1)
        implied = rows[:, domain.implied_value].copy()
        rows -= implied[:, None]
        bias += implied.sum(axis=0, dtype=np.int16)
    step = np.maximum(abs(tensors["second.weight"]).max(axis=1), 1e-12) / 127
    second = _aligned(tensors["second.weight"].shape, np.int8)
    second[:] = np.rint(tensors["second.weight"] / step[:, None])
    # One term after another: the order of a matrix product's sums depends on the processor.
    centred = np.cumsum(tensors["second.weight"] * tensors["centre"].astype(np.float64), axis=1)[:, -1]
    second_bias = tensors["second.bias"] - centred
    scale = float(tensors["scale"])
    units = np.stack([step / 127, second_bias]).reshape(2, -1, 4).transpose(1, 0, 2)
    return Weights(
        first.ravel(),
        second.ravel(),
        np.tile(units, 4).astype(np.float32).ravel(),
        np.tile(tensors["last.weight"].reshape(-1, 4) * scale, 4).ravel(),
        tensors["last.bias"].astype(np.float64) * scale,
        np.array(calibration.curve, np.float64),
        1 / calibration.spacing,
        model.architecture.residual,
    )


def _aligned(shape: tuple[int, ...], dtype: Any) -> Array:
    """An empty array that starts on a cache line."""
    nbytes = math.prod(shape) * np.dtype(dtype).itemsize
    room = np.empty(nbytes + 64, np.uint8)
    return room[-room.ctypes.data % 64 :][:nbytes].view(dtype).reshape(shape)


class _Layout(NamedTuple):
    """Where things lie in the memo, after the sums."""

    activations: int  # of four states
    hidden: int  # their hidden units, where several outputs need them
    outputs: int
    previous: int  # the row that the sums belong to
    added: int  # offsets of first-layer rows
    removed: int
    started: int  # 0 in a new memo


def _first_layer(rules: Rules, values: int, implied: int, width: int, at: _Layout) -> Hook:
    cells, dtype, copy = rules.cells, rules.dtype.type, copy_hook(rules)
    lanes = min(rules.width, 64)
    starts = np.minimum(np.arange(0, cells, lanes), rules.width - lanes)
    masks = [(1 << min(lanes, cells - s)) - (1 << (k * lanes - s)) for k, s in enumerate(starts.tolist())]
    in_state, parts = np.array(masks, np.uint64), len(starts)
    load_cells, load_sums = loader(rules.dtype, lanes), loader(np.int16, HALF)
    previous_at, added_at, removed_at, started_at = at.previous, at.added, at.removed, at.started
    previous_end, bias_row = at.added, cells * values * width

    @hook
    def note(memo: Array, start: int, count: int, cell: Any, value: Any) -> int:
        memo[np.uintp(start + count)] = (np.intp(cell) * values + value) * width
        return count + (value != implied)

    @hook
    def differences(row: Array, memo: Array) -> tuple[int, int]:
        """List the rows to add and remove. A negative count of removed means: start from the bias."""
        previous, added, removed = memo[previous_at:previous_end].view(dtype), 0, 0
        for part in range(parts):
            first = starts[part]
            bits = differing_lanes(load_cells(row, first), load_cells(previous, first)) & in_state[part]
            while bits:
                cell = np.uintp(first) + trailing_zeros(bits)
                added = note(memo, added_at, added, cell, row[cell])
                removed = note(memo, removed_at, removed, cell, previous[cell])
                bits &= bits - np.uint64(1)
        if added + removed >= cells or not memo[started_at]:
            added, removed, memo[started_at] = 0, -1, 1
            for other in range(cells):
                added = note(memo, added_at, added, other, row[other])
        copy(row, previous)
        return added, removed

    @hook
    def first_layer(data: Any, row: Array, memo: Array, out: int) -> None:
        """Bring the sums to `row`, and write its activations from memo[out] on."""
        table, (added, removed) = data[1].first, differences(row, memo)
        for unit in range(0, width, BLOCK):
            if removed < 0:
                left, right = load_sums(table, bias_row + unit), load_sums(table, bias_row + unit + HALF)
            else:
                left, right = load_sums(memo, unit // 2), load_sums(memo, (unit + HALF) // 2)
            for i in range(added):
                source = memo[np.uintp(added_at + i)] + unit
                for line in range(0, BLOCK, 32):
                    prefetch(table, source + BLOCK + line)
                left, right = add(left, load_sums(table, source)), add(right, load_sums(table, source + HALF))
            for i in range(removed):
                source = memo[np.uintp(removed_at + i)] + unit
                left = subtract(left, load_sums(table, source))
                right = subtract(right, load_sums(table, source + HALF))
            store(memo, unit // 2, left)
            store(memo, (unit + HALF) // 2, right)
            left, right = shift_right(clip(left, 0, ONE - 1), 1), shift_right(clip(right, 0, ONE - 1), 1)
            store(memo, out + unit // 8, to_bytes(shift_right(add(multiply(left, right), 256), 9)))

    return first_layer


def _after_features(first_layer: Hook, features: Features, start: int, end: int) -> Hook:
    """The first layer of a row's features, which lie in memo[start:end] with their work after them."""
    write, size = features.write, features.work_size

    @hook
    def of_features(data: Any, row: Array, memo: Array, out: int) -> None:
        numbers = memo[start:end].view(np.uint8)
        write(data[0], row, numbers, memo[end : end + size])
        first_layer(data, numbers, memo, out)

    return of_features


class Kernels(NamedTuple):
    estimator: Estimator
    action_values: Kernel  # (data, rows, memo, out): out[i, action] = h + that action's output


@cache
def network(
    rules: Rules, values: int, implied: int | None, width: int, hidden: int, features: Features | None = None
) -> Kernels:
    read = rules
    if features is not None:  # the first layer takes them for a row
        read, values, implied = replace(rules, cells=features.count, bits=8, derived=0), features.values, None
    inputs, groups = width // 2, hidden // 4
    sizes = [width // 2, inputs, 16 * groups, 16, 2 * read.words, read.cells, read.cells]
    at = _Layout(*np.cumsum(sizes).tolist())
    first_layer = _first_layer(read, values, -1 if implied is None else implied, width, at)
    memo_size = at.started + 2  # even, so that 64-bit words may follow
    if features is not None:
        work_at = memo_size + 2 * read.words
        first_layer = _after_features(first_layer, features, memo_size, work_at)
        memo_size = work_at + features.work_size
    dots, load_floats = dot_products(inputs), loader(np.float32, 16)
    activations_at, hidden_at, outputs_at, outputs_end = at.activations, at.hidden, at.outputs, at.previous
    calibrated = calibration_hook(rules)

    @hook
    def hidden_layer(weights: Weights, memo: Array) -> None:
        for group in range(groups):
            units = dots(memo, activations_at, weights.second, group * 4 * inputs)
            units = multiply(units, load_floats(weights.units, group * 32))
            units = clip(add(units, load_floats(weights.units, group * 32 + 16)), 0, np.inf)
            store(memo, hidden_at + 16 * group, units)

    @hook
    def last_layer(weights: Weights, memo: Array, output: int) -> None:
        total = multiply(load_floats(weights.last, 0), 0)
        for group in range(groups):
            factors = load_floats(weights.last, 16 * (output * groups + group))
            total = add(total, multiply(load_floats(memo, hidden_at + 16 * group), factors))
        store(memo, outputs_at, total)

    @hook
    def output_of(weights: Weights, memo: Array, output: int, slot: int) -> float:
        lanes, i = memo[outputs_at:outputs_end].view(np.float32), np.uintp(4 * slot)
        return weights.biases[output] + (
            (lanes[i] + lanes[i + np.uintp(1)]) + (lanes[i + np.uintp(2)] + lanes[i + np.uintp(3)])
        )

    @hook
    def value(data: Any, row: Array, memo: Array, slot: int) -> float:
        domain, weights = data
        output = output_of(weights, memo, 0, slot)
        return calibrated(domain, row, output, weights.curve, weights.per_spacing, weights.residual)

    @hook
    def estimate(data: Any, row: Array, memo: Array) -> float:
        first_layer(data, row, memo, activations_at)
        hidden_layer(data[1], memo)
        last_layer(data[1], memo, 0)
        return value(data, row, memo, 0)

    @hook
    def forward(data: Any, rows: Array, first: int, size: int, memo: Array) -> None:
        """Of up to four rows."""
        for slot in range(size):
            first_layer(data, rows[np.uintp(first + slot)], memo, activations_at + slot * (inputs // 4))
        hidden_layer(data[1], memo)
        last_layer(data[1], memo, 0)

    @hook
    def estimate_many(data: Any, rows: Array, count: int, memo: Array, out: Array) -> None:
        for first in range(0, count, 4):
            size = min(4, count - first)
            forward(data, rows, first, size, memo)
            for slot in range(size):
                out[np.uintp(first + slot)] = value(data, rows[np.uintp(first + slot)], memo, slot)

    def action_values(data: Any, rows: Array, memo: Array, out: Array) -> None:
        for first in range(0, len(rows), 4):
            size = min(4, len(rows) - first)
            forward(data, rows, first, size, memo)
            for slot in range(size):
                out[first + slot] = value(data, rows[first + slot], memo, slot)
            for action in range(out.shape[1]):
                last_layer(data[1], memo, 1 + action)
                for slot in range(size):
                    out[first + slot, action] += output_of(data[1], memo, 1 + action, slot)

    estimator = Estimator(estimate, estimate_many=estimate_many, memo_size=memo_size, integral=False)
    return Kernels(estimator, Kernel(action_values))
