"""Reads additive pattern databases inside a search.

A *view* is the state as it is, or its mirror image, which is as far from the goal. Either is read straight
from the row. The heuristic's data is the tables' addresses, and the tables to keep them alive.
"""

from functools import cache
from typing import Any, NamedTuple

import numpy as np

from heuristics.maximum import greatest
from heuristics.pdb.partitions import Pattern
from search.compiler.intrinsics import load_byte
from search.domain import Array
from search.domains.tiles import Tiles
from search.heuristic import Estimator
from search.jit import Hook, hook
from search.structures.ranking import digit_weights, pattern_rank


class _View(NamedTuple):
    cells: tuple[int, ...]  # (cell of the view,): the row's cell
    values: tuple[int, ...]  # (value in the view,): the row's value


def additive_sum(
    tiles: Tiles, partitions: list[tuple[Pattern, ...]], compress: int, reflect: bool
) -> Estimator:
    """The greatest of the partitions' sums: with `reflect`, in both views. All have equally many patterns."""
    views = [_View(*[tuple(range(tiles.values))] * 2)]
    if reflect and tiles.mirror is not None:
        views.append(_View(*(tuple(part.tolist()) for part in tiles.mirror)))
    readers = (_reader(compress, number * len(each)) for number, each in enumerate(partitions))
    pairs = zip(partitions, readers, strict=True)
    return greatest([_sum(tiles, view, each, compress, read) for each, read in pairs for view in views])


@cache
def _one_table(view: _View, group: int, pattern: Pattern, read: Hook) -> Hook:
    """The entry of table number `group`. Its index stays in the memo, at `group`."""
    rank = pattern_rank(tuple(np.argsort(view.cells).tolist()), tuple(view.values[item] for item in pattern))

    @hook
    def estimate(data: Any, row: Array, memo: Array) -> int:
        memo[group] = index = rank(data, row)
        return read(data, group, index)

    return estimate


@cache
def _sum(tiles: Tiles, view: _View, patterns: tuple[Pattern, ...], compress: int, read: Hook) -> Estimator:
    """The sum over disjoint patterns. Compressed tables hold only the excess over Manhattan distance."""
    cells, items = tiles.values, [tile for pattern in patterns for tile in pattern if tile]
    floor = np.zeros((cells, cells), np.uint8)  # (cell, tile) of the row
    if compress > 1:
        floor[:, [view.values[tile] for tile in items]] = 1
        floor *= tiles.distances.T.astype(np.uint8)

    @hook
    def floors(data: Any, row: Array, memo: Array) -> int:
        total = 0
        for cell in range(cells if compress > 1 else 0):
            total += floor[cell, row[cell]]
        return total

    estimate = floors
    for group, pattern in enumerate(patterns):
        estimate = _plus(estimate, _one_table(view, group, pattern, read))
    update = None if 0 in patterns[0] else _updater(tiles, view, patterns, compress, floor, read)
    return Estimator(estimate, update, memo_size=len(patterns))


def _plus(first: Hook, second: Hook) -> Hook:
    @hook
    def estimate(data: Any, row: Array, memo: Array) -> int:
        return first(data, row, memo) + second(data, row, memo)

    return estimate


@cache
def _reader(compress: int, first: int) -> Hook:
    """`first` is the number of the partition's first table."""

    @hook
    def read(data: Any, group: Any, index: Any) -> int:
        """A memo holds an index modulo 2**32."""
        return int(np.int64(load_byte(data[0][first + group] + np.int64(np.uint32(index)) // compress)))

    return read


def _updater(
    tiles: Tiles, view: _View, patterns: tuple[Pattern, ...], compress: int, floor: Array, read: Hook
) -> Hook:
    """A move changes one index: by the tile's weight for each cell that it advances in the view, and by
    one digit for each tile of its pattern that it passes."""
    cells, groups, neighbours = tiles.values, len(patterns), tiles.neighbours
    group_of, weight = np.zeros(cells, np.uint8), np.zeros(cells, np.int64)
    passing = np.zeros((cells, cells), np.int64)  # (tile, the tile that it passes forwards)
    for group, pattern in enumerate(patterns):
        members, weights = [view.values[tile] for tile in pattern], digit_weights(cells, len(pattern))
        group_of[members], weight[members] = group, weights
        after = np.arange(len(pattern)) > np.arange(len(pattern))[:, None]
        passing[np.ix_(members, members)] = after * weights - after.T * weights[:, None]
    place, most_passed = np.argsort(view.cells), tiles.cols - 1
    advance = place[:, None] - place[neighbours]  # (blank, action)
    passed = np.zeros((cells, 4, most_passed), np.uint8)  # padded with the blank's cell, which adds nothing
    for (blank, action), step in np.ndenumerate(advance):
        low = min(place[blank], place[blank] - step)
        passed[blank, action] = [*view.cells[low + 1 : low + abs(step)], *[blank] * most_passed][:most_passed]
    sign = np.sign(advance)

    @hook
    def update(data: Any, row: Array, action: int, h: Any, memo: Array, child_memo: Array) -> int:
        blank, move = row[cells], np.uintp(action)
        target = neighbours[blank, move]
        tile, digits = row[target], 0
        for i in range(most_passed):
            digits += passing[tile, row[passed[blank, move, i]]]
        group = group_of[tile]
        before = memo[group]
        after = before + advance[blank, move] * weight[tile] + sign[blank, move] * digits
        for other in range(groups):
            child_memo[other] = memo[other]
        child_memo[group] = after
        if compress > 1:
            h += np.int64(floor[blank, tile]) - np.int64(floor[target, tile])
        return h + read(data, group, after) - read(data, group, before)

    return update
