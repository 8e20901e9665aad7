"""Which items each table of a pattern database follows."""

import math
from collections.abc import Sequence
from numbers import Integral

import numpy as np

from search.domain import Domain
from search.domains.tiles import Tiles
from search.errors import InputError

Pattern = tuple[int, ...]
Partition = str | Sequence[Sequence[int]]

# name: (the side of the board, the patterns for the goal with the blank first)
_NAMED: dict[str, tuple[int, list[Pattern]]] = {
    "4-4": (3, [(1, 2, 3, 4), (5, 6, 7, 8)]),
    "5-5-5": (4, [(1, 4, 5, 8, 12), (2, 3, 6, 7, 11), (9, 10, 13, 14, 15)]),
    "6-6-3": (4, [(1, 4, 5, 8, 9, 12), (2, 3, 6, 7, 10, 11), (13, 14, 15)]),
    "7-8": (4, [(1, 2, 3, 4, 5, 6, 7), (8, 9, 10, 11, 12, 13, 14, 15)]),
    "6-6-6-6": (
        5,
        [(1, 2, 5, 6, 7, 12), (3, 4, 8, 9, 13, 14), (10, 11, 15, 16, 20, 21), (17, 18, 19, 22, 23, 24)],
    ),
}
_DEFAULTS = {(3, 3): "4-4", (4, 4): "6-6-3"}
_QUICK_ENTRIES = 2**25  # in all the tables of a default
_QUICK_CELLS = 32  # on larger boards, the tables that are quick to build are weaker than linear conflict
_QUICK_TABLES = 4  # of which the greatest is taken; each more slows every lookup
_LONE_ENTRIES = 2**27  # of a default table that follows a single item


def default_partition(domain: Domain) -> Partition | None:
    """The best partition that builds in seconds. For tiles it is additive, and needs at most 32 cells."""
    if not isinstance(domain, Tiles):
        return next(iter(domain.partitions), None) or _runs(domain) or None
    if domain.values > _QUICK_CELLS:
        return None
    if name := _DEFAULTS.get((domain.rows, domain.cols)):
        return name
    tiles = _winding(domain)
    for groups in range(-(-len(tiles) // 7), len(tiles)):
        patterns = [sorted(part.tolist()) for part in np.array_split(tiles, groups)]
        if sum(math.perm(domain.values, len(pattern)) for pattern in patterns) <= _QUICK_ENTRIES:
            return patterns
    return None


def patterns_of(domain: Domain, partition: Partition, additive: bool) -> tuple[Pattern, ...]:
    """The checked patterns, each in rising order."""
    if isinstance(partition, str):
        return _named(domain, partition)
    if not _is_list(partition) or not all(map(_is_list, partition)):
        raise InputError(f"a partition is a name, or lists such as [[1,2,3],[4,5]], not {partition}")
    allowed = range(1, domain.values) if isinstance(domain, Tiles) else sorted(domain.pattern_items)
    used = set[int]()
    for pattern in partition:
        for item in pattern:
            if not isinstance(item, Integral) or item not in allowed:
                span = (
                    f"{allowed[0]} to {allowed[-1]}" if allowed[-1] - allowed[0] < len(allowed) else allowed
                )
                raise InputError(f"a pattern of {domain.name} holds numbers from {span}, not {item!r}")
        if len(set(pattern)) < len(pattern):
            raise InputError(f"the pattern {list(pattern)} holds a number twice")
        if additive and (shared := used & set(pattern)):
            raise InputError(
                f"patterns overlap in {', '.join(map(str, sorted(shared)))}, so a sum could overestimate; "
                "make them disjoint, or take their maximum with additive=false"
            )
        used |= set(pattern)
    return tuple(tuple(sorted(map(int, pattern))) for pattern in partition)


def _is_list(value: object) -> bool:
    return isinstance(value, Sequence) and not isinstance(value, str) and len(value) > 0


def _runs(domain: Domain) -> list[list[int]]:
    """Runs of the domain's items, each as long as is quick. The last wraps round to fill its table."""

    def entries(pattern: list[int]) -> int:
        return domain.pattern_ranking(tuple(sorted(pattern))).size

    items, total = list(domain.pattern_items), 0
    patterns: list[list[int]] = []
    for first, item in enumerate(items):
        if any(item in pattern for pattern in patterns) or entries([item]) > _LONE_ENTRIES:
            continue
        run, length = items[first:] + items[:first], 1
        while length < len(run) and entries(run[: length + 1]) <= _QUICK_ENTRIES // _QUICK_TABLES:
            length += 1
        patterns.append(sorted(run[:length]))
        total += entries(run[:length])
        if len(patterns) == _QUICK_TABLES or total > _QUICK_ENTRIES:
            break
    return patterns


def _named(domain: Domain, name: str) -> tuple[Pattern, ...]:
    if not isinstance(domain, Tiles):
        if name not in domain.partitions:
            known = " or ".join([*domain.partitions, "lists such as [[1,2,3],[4,5]]"])
            raise InputError(f"a partition of {domain.name} is {known}, not {name!r}")
        return patterns_of(domain, domain.partitions[name], additive=False)
    if name not in _NAMED:
        raise InputError(f"a partition is {', '.join(_NAMED)} or lists of tiles, not {name!r}")
    side, patterns = _NAMED[name]
    if (domain.rows, domain.cols) != (side, side):
        raise InputError(f"partition {name} is for {side}x{side} tiles, not {domain.name}")
    if turn := Tiles(side, side, "blank_first").symmetry_to(domain.identity):
        return tuple(sorted(tuple(sorted(turn.values[list(pattern)].tolist())) for pattern in patterns))
    return tuple(patterns)


def _winding(tiles: Tiles) -> list[int]:
    """The tiles along a path through bands two cells wide, so that each stretch of it is a compact block.

    It starts at the blank's home: a pattern with both tiles beside it must make the last move.
    """
    board = tiles.goal.reshape(tiles.rows, tiles.cols)
    board = board if tiles.goal[0] == 0 else board[::-1, ::-1]
    board = board.T if tiles.rows > tiles.cols else board
    bands = [board[top : top + 2].T for top in range(0, len(board), 2)]
    path = np.concatenate([(band[::-1] if i % 2 else band).ravel() for i, band in enumerate(bands)])
    return path[path != 0].tolist()
