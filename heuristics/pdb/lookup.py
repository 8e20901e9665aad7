"""Reads any domain's pattern databases inside a search, through its rankings.

The heuristic's data is the domain's, and the tables. A memo holds the entries that a batch is waiting for,
then the mirror image of a row.

An entry that the build never reached is no distance. Where moves have inverses, no search from a solvable
state meets one, and it counts as 0. Where they have none, it marks a dead end.
"""

from functools import cache, partial, reduce
from typing import Any, NamedTuple

import numpy as np

from search.compiler.intrinsics import prefetch
from search.domain import Array, Domain, Rules
from search.heuristic import Estimator
from search.jit import Hook, hook

_BATCH = 32  # rows whose entries are fetched from memory together
_UNREACHED = 255


class _Lookups(NamedTuple):
    tables: int
    find: Hook  # (data, row, memo, at): puts the row's entries in the memo from `at` on, and prefetches them
    read: Hook  # (data, memo, at) -> the value of those entries


def table_lookup(domain: Domain, ranks: list[Hook], compress: int, reflect: bool, summed: bool) -> Estimator:
    """`ranks` has a hook for each table. Unless they are `summed`, the greatest entry is taken."""
    inputs = tuple(domain.mirror.inputs.tolist()) if reflect and domain.mirror else ()
    return _estimator(domain.rules, tuple(ranks), compress, inputs, summed)


@cache
def _estimator(
    rules: Rules, ranks: tuple[Hook, ...], compress: int, mirror: tuple[int, ...], summed: bool
) -> Estimator:
    one_way = rules.inverse is None
    lookups = reduce(
        partial(_both, summed=summed),
        (_table(number, rank, compress, one_way) for number, rank in enumerate(ranks)),
    )
    if mirror:
        lookups = _both(lookups, _mirrored(lookups, rules, mirror))
    each, find, read = lookups

    @hook
    def estimate(data: Any, row: Array, memo: Array) -> Any:
        find(data, row, memo, 0)
        return read(data, memo, 0)

    @hook
    def estimate_many(data: Any, rows: Array, count: int, memo: Array, out: Array) -> None:
        for first in range(0, count, _BATCH):
            size = min(count - first, _BATCH)
            for i in range(size):
                find(data, rows[np.uintp(first + i)], memo, each * i)
            for i in range(size):
                out[np.uintp(first + i)] = read(data, memo, each * i)

    memo_size = each * _BATCH + 2 * rules.words
    return Estimator(estimate, estimate_many=estimate_many, memo_size=memo_size, integral=not one_way)


def _table(number: int, rank: Hook, compress: int, one_way: bool) -> _Lookups:
    missing = np.inf if one_way else 0

    @hook
    def find(data: Any, row: Array, memo: Array, at: int) -> None:
        entry = max(rank(data[0], row), 0) // compress  # any value is admissible for an unsolvable state
        memo[np.uintp(at)] = entry
        prefetch(data[1][number], entry)

    @hook
    def read(data: Any, memo: Array, at: int) -> Any:
        entry = np.int64(data[1][number][np.uint32(memo[np.uintp(at)])])
        return missing if entry == _UNREACHED else entry

    return _Lookups(1, find, read)


def _both(first: _Lookups, second: _Lookups, summed: bool = False) -> _Lookups:
    (split, find_first, read_first), (_, find_second, read_second) = first, second

    @hook
    def find(data: Any, row: Array, memo: Array, at: int) -> None:
        find_first(data, row, memo, at)
        find_second(data, row, memo, at + split)

    @hook
    def read(data: Any, memo: Array, at: int) -> Any:
        one, other = read_first(data, memo, at), read_second(data, memo, at + split)
        return one + other if summed else max(one, other)

    return _Lookups(split + second.tables, find, read)


def _mirrored(lookups: _Lookups, rules: Rules, inputs: tuple[int, ...]) -> _Lookups:
    cells, derive, kind, find_plain = rules.cells, rules.derive, rules.dtype, lookups.find
    targets, values = np.divmod(np.array(inputs, np.uintp).reshape(cells, -1), len(inputs) // cells)
    start, end = 2 * lookups.tables * _BATCH, 2 * lookups.tables * _BATCH + 2 * rules.words

    @hook
    def find(data: Any, row: Array, memo: Array, at: int) -> None:
        image = memo[start:end].view(kind)
        for cell in range(cells):
            image[targets[cell, 0]] = values[cell, row[cell]]
        derive(data[0], image)
        find_plain(data, image, memo, at)

    return lookups._replace(find=find)
