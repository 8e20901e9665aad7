"""Pattern databases: exact distances in a problem that tells only some tiles or pancakes apart."""

import math
from functools import partial

import numpy as np

from heuristics.maximum import greatest
from heuristics.partitions import Partition, Pattern, default_partition, patterns_of
from heuristics.pdb_lookup import View, additive_sum, one_table
from heuristics.pdb_table import PatternTable
from heuristics.tables import TableSource, in_memory
from search.algorithms.backward_layers import Progress, silent
from search.domain import Domain
from search.domains.pancake import Pancake
from search.domains.tiles import Tiles
from search.errors import InputError
from search.heuristic import Heuristic

__all__ = ["default_partition", "pattern_database"]

_SMALL = 2**20  # entries in all, up to which the blank is kept unasked


def pattern_database(
    domain: Domain,
    partition: Partition | None = None,
    *,
    additive: bool = True,
    reflect: bool | None = None,
    keep_blank: bool | None = None,
    compress: int = 1,
    source: TableSource = in_memory,
    threads: int = 1,
    progress: Progress = silent,
) -> Heuristic:
    """Admissible always, and consistent unless the blank is dropped or the tables are compressed.

    `additive` tables count only their own tiles' moves, and are summed; others count every move, and the
    greatest is taken. `reflect` looks up the mirror image too: by default, for the built-in partitions of
    square boards but 4-4. `keep_blank` has an entry for each cell of the blank rather than the least of
    them: by default, where the tables then take at most 1 MB. `compress` keeps the least of so many entries.
    """
    if not isinstance(domain, Tiles | Pancake):
        raise InputError(f"heuristic pdb is for tiles and pancakes, not {domain.name}")
    default = default_partition(domain)
    if (partition := default if partition is None else partition) is None:
        raise InputError(f"{domain.name} has no default partition; give lists such as [[1,2,3],[4,5]]")
    patterns = patterns_of(domain, partition, additive)
    if reflect is None:
        built_in = isinstance(partition, str) or partition == default
        reflect = built_in and partition != "4-4" and domain.mirror is not None
    # The largest table goes first: it is refused before any other is built, and is built beside no other.
    patterns = tuple(sorted(patterns, key=len, reverse=True))
    views = _views(domain, reflect)
    if isinstance(domain, Pancake):
        if additive and len(patterns) > 1:
            raise InputError("a flip moves pancakes of several patterns at once, so set additive=false")
        additive = False
    elif _keeps_blank(domain, patterns, additive, keep_blank):
        patterns = tuple((*pattern, 0) for pattern in patterns)
    tables = [PatternTable(domain, pattern, additive, compress) for pattern in patterns]
    arrays, seconds = zip(*(source(t.spec, partial(t.build, threads, progress)) for t in tables), strict=True)
    arrays = tuple(map(np.asarray, arrays))
    if isinstance(domain, Tiles) and additive:
        parts = [additive_sum(domain, view, patterns, compress) for view in views]
    else:
        parts = [one_table(view, *numbered, compress) for view in views for numbered in enumerate(patterns)]
    return Heuristic(
        "pdb",
        domain,
        greatest(parts),
        (np.array([array.ctypes.data for array in arrays], np.int64), arrays),
        admissible=True,
        consistent=compress == 1 and (not additive or 0 in patterns[0]),
        nbytes=sum(array.nbytes for array in arrays),
        build_seconds=sum(seconds),
    )


def _views(domain: Domain, reflect: bool) -> list[View]:
    plain = View(*[tuple(range(domain.values))] * 2)
    if not reflect:
        return [plain]
    if domain.mirror is None:
        raise InputError(f"{domain.name} has no reflection; set reflect=false")
    return [plain, View(*(tuple(part.tolist()) for part in domain.mirror))]


def _keeps_blank(domain: Domain, patterns: tuple[Pattern, ...], additive: bool, asked: bool | None) -> bool:
    if asked is None:
        return (
            not additive or sum(math.perm(domain.values, len(pattern) + 1) for pattern in patterns) <= _SMALL
        )
    if not additive and not asked:
        raise InputError("only additive patterns can drop the blank")
    return asked
