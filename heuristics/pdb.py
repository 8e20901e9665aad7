"""Pattern databases: exact distances in a problem that tells only some tiles or pancakes apart."""

import math
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from heuristics.additive_sweep import additive_table
from heuristics.maximum import greatest
from heuristics.partitions import Partition, Pattern, default_partition, patterns_of
from heuristics.pdb_lookup import View, additive_sum, one_table
from heuristics.regions import regions_bytes
from heuristics.tables import TableSource, claim_memory, in_memory
from search.algorithms.backward_layers import Progress, silent
from search.algorithms.backward_sweep import sweep
from search.domain import Array, Domain
from search.domains.pancake import Pancake
from search.domains.tiles import Tiles
from search.errors import InputError
from search.heuristic import Heuristic
from search.structures.ranking import placement_ranking

__all__ = ["default_partition", "pattern_database"]

_MOST_ENTRIES = 2**32  # in one table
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
    views = _views(domain, reflect)
    if isinstance(domain, Pancake):
        if additive and len(patterns) > 1:
            raise InputError("a flip moves pancakes of several patterns at once, so set additive=false")
        additive = False
    elif _keeps_blank(domain, patterns, additive, keep_blank):
        patterns = tuple((*pattern, 0) for pattern in patterns)
    tables = [_Table(domain, pattern, additive, compress) for pattern in patterns]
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


@dataclass(frozen=True)
class _Table:
    domain: Domain
    pattern: Pattern  # with a tile puzzle's blank at the end, if it is kept
    additive: bool
    compress: int

    def __post_init__(self) -> None:
        if not isinstance(self.compress, int) or not 1 <= self.compress <= _MOST_ENTRIES:
            raise InputError(f"compress is a whole number from 1 to {_MOST_ENTRIES:,}, not {self.compress}")
        if self.entries > _MOST_ENTRIES:
            raise InputError(f"{self} is too large: the most is {_MOST_ENTRIES:,}; use smaller patterns")

    def __str__(self) -> str:
        return f"the table of {list(self.pattern)} ({self.entries:,} entries)"

    @property
    def entries(self) -> int:
        return math.perm(self.domain.values, len(self.pattern))

    @property
    def spec(self) -> dict[str, Any]:
        settings = {"pattern": list(self.pattern), "additive": self.additive, "compress": self.compress}
        return {"table": "pdb", "domain": self.domain.identity, **settings}

    def build(self, threads: int, progress: Progress) -> Array:
        domain, claim = (
            self.domain,
            partial(claim_memory, str(self), advice="use smaller patterns", progress=progress),
        )
        if isinstance(domain, Tiles) and self.additive:
            tiles = tuple(filter(None, self.pattern))
            claim(self.entries + regions_bytes(domain, len(tiles)))
            # Neighbouring entries differ mostly in Manhattan distance, which a lookup can add back exactly.
            floor = domain.distances * (self.compress > 1)
            table = additive_table(
                domain, tiles, keep_blank=0 in self.pattern, floor=floor, threads=threads, progress=progress
            )
        else:
            claim(self.entries + self.entries // self.compress * (self.compress > 1))
            table = sweep(
                domain, placement_ranking(domain.values, self.pattern), threads=threads, progress=progress
            )
        if table.dtype != np.uint8:
            raise InputError(f"{self} has distances too great for a byte; use smaller patterns")
        return _least_of_runs(table, self.compress)


def _least_of_runs(table: Array, length: int) -> Array:
    if length == 1:
        return table
    whole = len(table) - len(table) % length
    least = table[:whole].reshape(-1, length).min(axis=1)
    return np.append(least, table[whole:].min()) if whole < len(table) else least
