"""The sum of tables that each count only their own tiles' moves (Korf and Felner, 2002)."""

import math

import numpy as np

from heuristics.pdb.additive.lookup import additive_sum
from heuristics.pdb.additive.regions import regions_bytes
from heuristics.pdb.additive.sweep import additive_table
from heuristics.pdb.partitions import Partition, patterns_of
from heuristics.pdb.table import ADVICE, PatternTable, fetch_tables
from heuristics.tables import TableSource, claim_memory
from search.domain import Array
from search.domains.tiles import Tiles
from search.domains.tiles.partitions import BLOCKS, transposed
from search.errors import InputError
from search.heuristic import Heuristic
from search.jit import ADDRESS
from search.support.progress import Progress

_SMALL = 2**20  # entries in all, up to which the blank is kept unasked


class _AdditiveTable(PatternTable):
    domain: Tiles
    additive = True

    def _distances(self, threads: int, progress: Progress) -> Array:
        domain, tiles = self.domain, tuple(tile for tile in self.pattern if tile)
        claim_memory(str(self), self.entries + regions_bytes(domain, len(tiles)), ADVICE, progress)
        # Neighbouring entries differ mostly in Manhattan distance, which a lookup can add back exactly.
        floor = domain.distances * (self.compress > 1)
        return additive_table(
            domain, tiles, keep_blank=0 in self.pattern, floor=floor, threads=threads, progress=progress
        )


def reflects_unasked(tiles: Tiles, partition: Partition | None) -> bool:
    """The built-in partitions of square boards do, but for the textbook's 4-4."""
    built_in = partition is None or isinstance(partition, str) or partition == tiles.partitions.get(BLOCKS)
    return built_in and tiles.rows == tiles.cols != 3


def additive_database(
    tiles: Tiles,
    partition: Partition | None,
    *,
    reflect: bool,
    keep_blank: bool | None,
    compress: int,
    source: TableSource,
    threads: int,
    progress: Progress,
) -> Heuristic:
    """`heuristics.pdb.pattern_database` describes the options."""
    patterns = patterns_of(tiles, partition, additive=True)
    if keep_blank is None:
        keep_blank = sum(math.perm(tiles.values, len(pattern) + 1) for pattern in patterns) <= _SMALL
    partitions = [patterns]
    if reflect and tiles.mirror is None:  # the image has another goal, so it gets tables of its own
        if tiles.rows != tiles.cols:
            raise InputError(f"{tiles.name} has no reflection; set reflect=false")
        twins = transposed(tiles.goal.reshape(tiles.rows, tiles.cols))
        partitions.append(tuple(tuple(sorted(twins[list(pattern)].tolist())) for pattern in patterns))
    if keep_blank:
        partitions = [tuple((*pattern, 0) for pattern in each) for each in partitions]
    tables = [_AdditiveTable(tiles, pattern, compress) for each in partitions for pattern in each]
    arrays, seconds = fetch_tables(tables, source, threads, progress)
    return Heuristic(
        "pdb",
        tiles,
        additive_sum(tiles, partitions, compress, reflect),
        (np.array([array.ctypes.data for array in arrays], ADDRESS), arrays),
        admissible=True,
        consistent=compress == 1 and keep_blank,
        nbytes=sum(array.nbytes for array in arrays),
        build_seconds=seconds,
    )
