"""The abstract space of an additive tile pattern, in which only the pattern's own moves cost anything.

An abstract state has three parts: the *set* of cells that the pattern's tiles cover; the connected *region*
of other cells that the blank is in, within which it moves for free; and the *order* of the tiles on the set,
read row by row. Where a tile can go depends on the region alone, and all that a move does to the order is to
take one tile out and put it back elsewhere. So the space is a small graph of regions, times a few tables of
shuffled orders.
"""

import math
from itertools import chain, combinations, permutations
from typing import NamedTuple

import numpy as np

from heuristics.pdb.partitions import Pattern
from search.domain import Array
from search.domains.tiles import Tiles


class Regions(NamedTuple):
    sets: Array  # (sets, tiles) cells in rising order
    region_at: Array  # (sets, cells) the region of a blank on that cell; -1 on the set
    first_region: Array  # (sets + 1,) the regions of set s are first_region[s] : first_region[s + 1]
    first_move: Array  # (regions + 1,) likewise, the moves out of each region
    move_to: Array  # (moves,) a region
    move_shuffle: Array  # (moves,) a row of `shuffles`
    orders: Array  # (orders, tiles) which of the pattern's tiles is on each cell of a set
    shuffles: Array  # (kinds, orders) the order after a move
    goal: int  # region * orders + order


def regions_bytes(tiles: Tiles, size: int) -> int:
    """An estimate of the memory for the regions of a pattern of `size` tiles and a byte for each state."""
    sets, orders = math.comb(tiles.values, size), math.factorial(size)
    regions_per_set = 2 + 4 * size // tiles.values + (size // 2 if min(tiles.rows, tiles.cols) == 2 else 0)
    return sets * (8 * tiles.values + 120 * size + regions_per_set * orders) + orders * 8 * size * size


def regions_of(tiles: Tiles, pattern: Pattern) -> Regions:
    size = len(pattern)
    sets = np.fromiter(chain.from_iterable(combinations(range(tiles.values), size)), np.uint8).reshape(
        -1, size
    )
    orders = np.fromiter(chain.from_iterable(permutations(range(size))), np.uint8).reshape(-1, size)
    region_at, first_region = _label(tiles, sets)
    move_from, move_to, slots = _moves(tiles, sets, region_at)
    kinds = np.flatnonzero(np.bincount(slots))
    by_region = np.argsort(move_from, kind="stable")
    homes = tiles.home[list(pattern)]
    goal_region = region_at[_set_numbers(tiles.values, np.sort(homes)[None])[0], tiles.home[0]]
    return Regions(
        sets,
        region_at,
        first_region,
        np.searchsorted(move_from[by_region], np.arange(first_region[-1] + 1)),
        move_to[by_region],
        np.searchsorted(kinds, slots).astype(np.uint8)[by_region],
        orders,
        np.array([_shuffle(orders, *divmod(kind, size)) for kind in kinds.tolist()]),
        int(goal_region) * len(orders) + int(_order_numbers(np.argsort(homes)[None])[0]),
    )


def _label(tiles: Tiles, sets: Array) -> tuple[Array, Array]:
    """`region_at` and `first_region`: each free cell learns the least cell that it is connected to."""
    cell, each = np.arange(tiles.values, dtype=np.int16), np.arange(len(sets))
    covered = np.zeros((tiles.values, len(sets)), np.int16)
    covered[sets.T, each] = tiles.values
    least, total = np.maximum(cell[:, None], covered), None
    while total != (total := least.sum()):
        for c in chain(cell, cell[::-1]):
            least[c] = np.maximum(least[[c, *tiles.neighbours[c]]].min(axis=0), covered[c])
    number = np.cumsum((least == cell[:, None]).T, dtype=np.int32).reshape(len(sets), -1)
    region_at = np.take_along_axis(number, np.minimum(least.T, tiles.values - 1), axis=1) - 1
    region_at[covered.T > 0] = -1
    return np.ascontiguousarray(region_at), np.append(0, number[:, -1])


def _moves(tiles: Tiles, sets: Array, region_at: Array) -> tuple[Array, Array, Array]:
    """For every move: its two regions, and the tile's places in the two sets as before * size + after."""
    size, found = sets.shape[1], []
    for slot in range(size):
        for targets in tiles.neighbours[sets[:, slot]].T:
            movers = np.flatnonzero(region_at[np.arange(len(sets)), targets] >= 0)
            moved, target = sets[movers], targets[movers]
            moved[:, slot] = target
            new_slot = (moved < target[:, None]).sum(axis=1, dtype=np.int16)
            new_set = _set_numbers(tiles.values, np.sort(moved.astype(np.int32)))
            found.append(
                (region_at[movers, target], region_at[new_set, sets[movers, slot]], slot * size + new_slot)
            )
    sources, destinations, slots = map(np.concatenate, zip(*found, strict=True))
    return sources, destinations, slots


def _set_numbers(cells: int, sets: Array) -> Array:
    """Their places in the list that `combinations` makes."""
    size = sets.shape[1]
    later = np.array([[math.comb(cells - 1 - cell, size - i) for cell in range(cells)] for i in range(size)])
    return math.comb(cells, size) - 1 - later[np.arange(size), sets].sum(axis=1)


def _order_numbers(orders: Array) -> Array:
    """Their places in the list that `permutations` makes."""
    columns, numbers = np.ascontiguousarray(orders.T), np.zeros(len(orders), np.uint32)
    for i, column in enumerate(columns):
        numbers = numbers * np.uint32(len(columns) - i) + (columns[i + 1 :] < column).sum(
            axis=0, dtype=np.uint32
        )
    return numbers


def _shuffle(orders: Array, before: int, after: int) -> Array:
    slots = list(range(orders.shape[1]))
    slots.insert(after, slots.pop(before))
    return _order_numbers(orders[:, slots])
