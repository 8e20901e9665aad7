"""Pattern databases: exact distances in a problem that tells only some of its items apart.

A domain gets them through `pattern_ranking`. Tile puzzles also have additive ones, read incrementally.
"""

import math
from functools import partial
from typing import Any

import numpy as np

from heuristics.maximum import greatest
from heuristics.partitions import Partition, Pattern, default_partition, patterns_of
from heuristics.pdb_greatest import greatest_entry
from heuristics.pdb_lookup import View, additive_sum, one_table
from heuristics.pdb_table import PatternTable
from heuristics.tables import TableSource, in_memory
from search.algorithms.backward_layers import Progress, silent
from search.domain import Domain
from search.domains.tiles import Tiles
from search.errors import InputError
from search.heuristic import Estimator, Heuristic

__all__ = ["default_partition", "pattern_database"]

_SMALL = 2**20  # entries in all, up to which the blank is kept unasked


def pattern_database(
    domain: Domain,
    partition: Partition | None = None,
    *,
    additive: bool | None = None,
    reflect: bool | None = None,
    keep_blank: bool | None = None,
    compress: int = 1,
    source: TableSource = in_memory,
    threads: int = 1,
    progress: Progress = silent,
) -> Heuristic:
    """Admissible always, and consistent unless the blank is dropped or the tables are compressed.

    `additive` tables, the default for tiles, count only their own tiles' moves and are summed; others count
    every move, and the greatest is taken. `reflect` looks up the mirror image too: by default, for the
    built-in partitions of square boards but 4-4. `keep_blank` has an entry for each cell of the blank rather
    than the least of them: by default, where the tables then take at most 1 MB. `compress` keeps the least
    of so many entries.
    """
    is_tiles = isinstance(domain, Tiles)
    default = default_partition(domain)
    if (partition := default if partition is None else partition) is None:
        raise InputError(
            f"{domain.name} has no default partition; give lists such as [[1,2],[3,4]], or another heuristic"
        )
    summed = is_tiles and additive is not False
    # The largest table goes first: it is refused before any other is built, and is built beside no other.
    patterns = tuple(sorted(patterns_of(domain, partition, summed), key=len, reverse=True))
    if reflect is None:
        built_in = is_tiles and (isinstance(partition, str) or partition == default)
        reflect = built_in and partition != "4-4" and domain.mirror is not None
    if reflect and domain.mirror is None:
        raise InputError(f"{domain.name} has no reflection; set reflect=false")
    if not is_tiles:
        _require_plain(domain, bool(additive) and len(patterns) > 1, keep_blank)
    elif _keeps_blank(domain, patterns, summed, keep_blank):
        patterns = tuple((*pattern, 0) for pattern in patterns)
    tables = [PatternTable(domain, pattern, summed, compress) for pattern in patterns]
    arrays, seconds = zip(*(source(t.spec, partial(t.build, threads, progress)) for t in tables), strict=True)
    arrays = tuple(map(np.asarray, arrays))
    data: tuple[Any, ...] = (domain.data, arrays)
    if isinstance(domain, Tiles):
        estimator = _tile_estimator(domain, patterns, summed, compress, reflect)
        data = (np.array([array.ctypes.data for array in arrays], np.int64), arrays)
    else:
        estimator = greatest_entry(domain, [table.ranking.rank for table in tables], compress, reflect)
    return Heuristic(
        "pdb",
        domain,
        estimator,
        data,
        admissible=True,
        consistent=compress == 1 and (not summed or 0 in patterns[0]),
        nbytes=sum(array.nbytes for array in arrays),
        build_seconds=sum(seconds),
    )


def _require_plain(domain: Domain, summed: bool, keep_blank: bool | None) -> None:
    if not domain.unit_costs:
        raise InputError(f"pattern databases need moves that all cost 1, and those of {domain.name} do not")
    if summed:
        raise InputError(f"a move of {domain.name} may change several patterns, so set additive=false")
    if keep_blank is not None:
        raise InputError(f"keep_blank is for tile puzzles, not {domain.name}")


def _tile_estimator(
    tiles: Tiles, patterns: tuple[Pattern, ...], summed: bool, compress: int, reflect: bool
) -> Estimator:
    views = [View(*[tuple(range(tiles.values))] * 2)]
    if reflect and tiles.mirror is not None:
        views.append(View(*(tuple(part.tolist()) for part in tiles.mirror)))
    if summed:
        return greatest([additive_sum(tiles, view, patterns, compress) for view in views])
    return greatest(
        [one_table(view, *numbered, compress) for view in views for numbered in enumerate(patterns)]
    )


def _keeps_blank(domain: Domain, patterns: tuple[Pattern, ...], additive: bool, asked: bool | None) -> bool:
    if asked is None:
        return (
            not additive or sum(math.perm(domain.values, len(pattern) + 1) for pattern in patterns) <= _SMALL
        )
    if not additive and not asked:
        raise InputError("only additive patterns can drop the blank")
    return asked
