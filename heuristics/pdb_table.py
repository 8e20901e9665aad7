"""One table of a pattern database: what identifies it, and how it is built."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from heuristics.additive_sweep import additive_table
from heuristics.partitions import Pattern
from heuristics.regions import regions_bytes
from heuristics.tables import claim_memory
from search.algorithms.backward_layers import Progress
from search.algorithms.backward_sweep import sweep
from search.domain import Array, Domain, Ranking
from search.domains.tiles import Tiles
from search.errors import InputError
from search.jit import Kernel
from search.structures.ranking import placement_ranking

_MOST_ENTRIES = 2**32  # a search keeps an index in 32 bits
_ADVICE = "use smaller patterns"


@dataclass(frozen=True)
class PatternTable:
    domain: Domain
    pattern: Pattern  # with a tile puzzle's blank at the end, if it is kept
    additive: bool
    compress: int

    def __post_init__(self) -> None:
        if not isinstance(self.compress, int) or not 1 <= self.compress <= _MOST_ENTRIES:
            raise InputError(f"compress is a whole number from 1 to {_MOST_ENTRIES:,}, not {self.compress}")
        if self.entries > _MOST_ENTRIES:
            raise InputError(f"{self} is too large: the most is {_MOST_ENTRIES:,}; {_ADVICE}")

    def __str__(self) -> str:
        return f"the table of {list(self.pattern)} ({self.entries:,} entries)"

    @property
    def entries(self) -> int:
        return self.ranking.size

    @property
    def ranking(self) -> Ranking:
        if isinstance(self.domain, Tiles):
            return placement_ranking(self.domain.values, self.pattern)
        return self.domain.pattern_ranking(self.pattern)

    @property
    def spec(self) -> dict[str, Any]:
        settings = {"pattern": list(self.pattern), "additive": self.additive, "compress": self.compress}
        return {"table": "pdb", "domain": self.domain.identity, **settings}

    def build(self, threads: int, progress: Progress) -> Array:
        """(entries / compress,) uint8, by the numbers of the ranking."""
        table = self._distances(threads, progress)
        if table.dtype != np.uint8:
            raise InputError(f"{self} has distances too great for a byte; {_ADVICE}")
        if self.compress == 1:
            return table
        least = np.empty(-(-len(table) // self.compress), np.uint8)
        _least_of_runs(table, self.compress, least)
        return least

    def _distances(self, threads: int, progress: Progress) -> Array:
        domain, compressed = self.domain, self.compress > 1
        if not (isinstance(domain, Tiles) and self.additive):
            nbytes = self.entries + compressed * self.entries // self.compress
            claim_memory(str(self), nbytes, _ADVICE, progress)
            return sweep(domain, self.ranking, threads=threads, progress=progress)
        tiles = tuple(tile for tile in self.pattern if tile)
        claim_memory(str(self), self.entries + regions_bytes(domain, len(tiles)), _ADVICE, progress)
        # Neighbouring entries differ mostly in Manhattan distance, which a lookup can add back exactly.
        floor = domain.distances * compressed
        return additive_table(
            domain, tiles, keep_blank=0 in self.pattern, floor=floor, threads=threads, progress=progress
        )


@Kernel
def _least_of_runs(table: Array, length: int, out: Array) -> None:
    for i in range(len(out)):
        least = table[i * length]
        for entry in table[i * length : (i + 1) * length]:
            least = min(least, entry)
        out[i] = least
