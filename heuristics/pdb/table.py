"""One table of a pattern database: what identifies it, how it is built, and where it comes from."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, ClassVar

import numpy as np

from heuristics.pdb.partitions import Pattern
from heuristics.tables import TableSource, checked_spec, claim_memory
from search.checking.table_checks import checked_pattern_table, refusing
from search.distances.breadth_first import sweep
from search.domain import Array, Domain, Ranking
from search.errors import InputError
from search.jit import Kernel
from search.support.progress import Progress

_MOST_ENTRIES = 2**32  # a search keeps an index in 32 bits
ADVICE = "use smaller patterns"


@dataclass(frozen=True)
class PatternTable:
    domain: Domain
    pattern: Pattern  # ends with the domain's `in_every_pattern`, if the table follows them
    compress: int
    additive: ClassVar[bool] = False

    def __post_init__(self) -> None:
        if not isinstance(self.compress, int) or not 1 <= self.compress <= _MOST_ENTRIES:
            raise InputError(f"compress is a whole number from 1 to {_MOST_ENTRIES:,}, not {self.compress}")
        if self.entries > _MOST_ENTRIES:
            raise InputError(f"{self} is too large: the most is {_MOST_ENTRIES:,}; {ADVICE}")

    def __str__(self) -> str:
        return f"the table of {list(self.pattern)} ({self.entries:,} entries)"

    @property
    def entries(self) -> int:
        return self.ranking.size

    @cached_property
    def ranking(self) -> Ranking:
        return self.domain.pattern_ranking(self.pattern)

    @property
    def spec(self) -> dict[str, Any]:
        settings = {"pattern": list(self.pattern), "additive": self.additive, "compress": self.compress}
        return {"table": "pdb", "domain": self.domain.identity, **settings, **checked_spec(self.domain)}

    def build(self, threads: int, progress: Progress) -> Array:
        """(entries / compress,) uint8, by the numbers of the ranking."""
        table = self._distances(threads, progress)
        if table.dtype != np.uint8:
            raise InputError(f"{self} has distances too great for a byte; {ADVICE}")
        if self.compress == 1:
            return table
        least = np.empty(-(-len(table) // self.compress), np.uint8)
        _least_of_runs(table, self.compress, least)
        return least

    def _distances(self, threads: int, progress: Progress) -> Array:
        nbytes = self.entries + (self.compress > 1) * self.entries // self.compress
        claim_memory(str(self), nbytes, ADVICE, progress)
        build = partial(sweep, self.domain, threads=threads, progress=progress)
        if not self.domain.is_users:
            return build(self.ranking)
        with refusing(self.domain, f"pattern_ranking({list(self.pattern)})"):
            return checked_pattern_table(self.domain, self.ranking, build)


def fetch_tables(
    tables: Sequence[PatternTable], source: TableSource, threads: int, progress: Progress
) -> tuple[tuple[Array, ...], float]:
    """Their entries, and the seconds that all their builds took."""
    arrays, seconds = zip(*(source(t.spec, partial(t.build, threads, progress)) for t in tables), strict=True)
    return tuple(map(np.asarray, arrays)), sum(seconds)


@Kernel
def _least_of_runs(table: Array, length: int, out: Array) -> None:
    for i in range(len(out)):
        least = table[i * length]
        for entry in table[i * length : (i + 1) * length]:
            least = min(least, entry)
        out[i] = least
