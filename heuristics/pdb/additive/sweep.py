"""Builds one table of an additive pattern database (Korf and Felner, 2002).

The sweep runs over the states of `regions.py`, with the orders of a region side by side. A move from
one region to another then takes all the frontier's orders through one small table into one small block of
memory: nothing is ranked or unranked, and the cache is seldom missed. A last pass sorts the distances into
the Lehmer order that a search can follow move by move.
"""

import math
from functools import partial

import numpy as np

from heuristics.pdb.additive.regions import Regions, regions_of
from heuristics.pdb.partitions import Pattern
from search.distances.layers import Layer, fill_layers, find_equal, in_parallel, mark, unreached
from search.domain import Array
from search.domains.tiles import Tiles
from search.jit import Kernel
from search.structures.ranking import digit_weights
from search.support.progress import Progress

# An entry takes a nanosecond or so in most layers, and threads hold Python's lock between ranges.
_ENTRIES_AT_ONCE = 2**23
_LEAST_RANGES = 24


def additive_table(
    tiles: Tiles, pattern: Pattern, *, keep_blank: bool, floor: Array, threads: int, progress: Progress
) -> Array:
    """The moves of the pattern's tiles, less the sum of floor[tile, cell] over them.

    It is indexed by the Lehmer code of their cells and then, if it is kept, the blank's. Otherwise an entry
    is the least over the blank's cells.
    """
    regions = regions_of(tiles, pattern)
    (orders, size), count = regions.orders.shape, len(regions.first_move) - 1
    newest = np.zeros(count, np.int64)  # the greatest depth in each region so far

    def expand(layer: Layer, first: int, last: int) -> int:
        blocks, frontier = layer.table.reshape(count, orders), np.empty(orders, np.uint32)
        return _expand(regions, blocks, newest, layer.depth, first // orders, last // orders, frontier)

    step = max(min(_ENTRIES_AT_ONCE // orders, count // _LEAST_RANGES), 1)
    blocks = fill_layers(
        count * orders, regions.goal, expand, step=step * orders, threads=threads, progress=progress
    ).reshape(count, orders)
    # Tile i's digit is its cell, less the tiles ahead of it in the pattern that are on earlier cells.
    weights = digit_weights(tiles.values, size)
    starts = np.zeros(orders, np.int64)
    for slot, tile in enumerate(regions.orders.T):
        starts -= weights[tile] * (regions.orders[:, :slot] < tile[:, None]).sum(axis=1)
    # Both sums in one: the index above bit 16, and the floor below it.
    terms = (weights[:, None] * np.arange(tiles.values) << 16) + floor[list(pattern)]
    table = np.empty((math.perm(tiles.values, size), tiles.values - size if keep_blank else 1), blocks.dtype)
    work = partial(_sort, regions, blocks, starts << 16, terms.T.copy(), table, unreached(table))
    in_parallel(work, len(regions.sets), -(-step * len(regions.sets) // count), threads)
    return table.ravel()


@Kernel
def _expand(
    regions: Regions, blocks: Array, newest: Array, depth: int, first: int, last: int, frontier: Array
) -> int:
    """Every move changes the parity of a set's cells, so no region is both read and written in a layer."""
    total = 0
    for region in range(first, last):
        if newest[region] == depth:
            count = find_equal(blocks[region], depth, frontier)
            for move in range(regions.first_move[region], regions.first_move[region + 1]):
                target, marked = regions.move_to[move], 0
                block, shuffle = blocks[target], regions.shuffles[regions.move_shuffle[move]]
                for i in range(count):
                    marked += mark(block, shuffle[frontier[i]], depth + 1)
                if marked:
                    newest[target] = depth + 1
                    total += marked
    return total


@Kernel
def _sort(
    regions: Regions,
    blocks: Array,
    starts: Array,
    terms: Array,
    table: Array,
    missing: int,
    first: int,
    last: int,
) -> int:
    for s in range(first, last):
        cells, region_at = regions.sets[s], regions.region_at[s]
        for order in range(len(starts)):
            both = starts[order]
            for slot in range(len(cells)):
                both += terms[cells[slot], regions.orders[order, slot]]
            entries, floor = table[np.uintp(both >> 16)], both & 0xFFFF
            if len(entries) == 1:
                least = missing
                for region in range(regions.first_region[s], regions.first_region[s + 1]):
                    least = min(least, blocks[np.uintp(region), order])
                entries[0] = least if least == missing else least - floor
            else:
                digit = 0
                for region in region_at:
                    if region >= 0:
                        held = blocks[region, order]
                        entries[digit] = held if held == missing else held - floor
                        digit += 1
    return 0
