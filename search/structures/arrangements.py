"""Numbers, with no gaps, for the ways to arrange values that may repeat.

Each kind of value has one digit: the combinatorial number of its cells, among those that the kinds before it
leave free. The commonest kind takes what is left, and needs none.
"""

import math
from collections import Counter
from collections.abc import Sequence
from functools import cache, reduce
from typing import Any

import numpy as np

from search.domain import Array, Ranking
from search.jit import Hook, hook
from search.structures.ranking import MOST_NUMBERS, product, too_many

Orbit = tuple[int, ...]


def arrangement_ranking(goal: Sequence[int], pattern: Sequence[int], orbits: Sequence[Orbit] = ()) -> Ranking:
    """States that have the values of `pattern` on the same cells share a number.

    Moves only shuffle the cells of `goal`, each within its orbit if `orbits` are given.
    """
    cells, pattern = tuple(map(int, goal)), tuple(sorted(pattern))
    return reduce(product, (_orbit(cells, pattern, orbit) for orbit in orbits or [tuple(range(len(cells)))]))


@cache
def _orbit(goal: tuple[int, ...], pattern: tuple[int, ...], orbit: Orbit) -> Ranking:
    """A kind is known by one of its values. All the values outside the pattern are one kind."""
    other = min(set(goal) - set(pattern), default=-1)
    kind_of = [value if value in pattern else other for value in range(max(goal) + 1)]
    *kinds, (filler, _) = Counter(kind_of[goal[cell]] for cell in orbit).most_common()[::-1]
    values, counts = [value for value, _ in kinds], [count for _, count in kinds]
    free = [len(orbit) - sum(counts[:i]) for i in range(len(kinds))]
    radices = list(map(math.comb, free, counts))
    if (size := math.prod(radices)) > MOST_NUMBERS:
        return too_many(size)
    # terms[kind, place among its free cells, cells of that kind before it]; the filler's are zero
    terms = np.zeros((len(kinds) + 1, len(orbit), 2 ** sum(counts).bit_length()), np.int64)
    for kind, count in enumerate(counts):
        weight = math.prod(radices[kind + 1 :])
        for before, place in np.ndindex(count, free[kind]):
            terms[kind, place, before] = min(weight * math.comb(place, before + 1), size)
    kind_numbers = [values.index(kind) if kind in values else len(values) for kind in kind_of]
    cells = np.array(orbit, np.uintp)
    return Ranking(
        size,
        _ranker(cells, kind_numbers, counts, terms, size),
        _unranker(cells, [*values, filler], counts, terms),
    )


def _ranker(cells: Array, kind_numbers: list[int], counts: list[int], terms: Array, size: int) -> Hook:
    """Two words hold a counter for each kind. Any ranking within MOST_NUMBERS has room there."""
    bits, length = sum(counts).bit_length(), len(cells)
    ones = [1 << bits * kind for kind in range(len(counts))]
    kinds, mask = np.array(kind_numbers, np.uintp), np.uint64(2**bits - 1)
    shift = (bits * kinds).astype(np.uint64)
    own = np.array([*ones, 0], np.uint64)[kinds]
    later = np.array([sum(ones[kind + 1 :]) for kind in kind_numbers], np.uint64)
    expected = np.uint64(sum(one * count for one, count in zip(ones, counts, strict=True)))

    @hook
    def rank(data: Any, row: Array) -> int:
        passed, seen, number = np.uint64(0), np.uint64(0), 0  # the cells of earlier kinds, and of each kind
        for i in range(length):
            value = row[cells[i]]
            place = np.uint64(i) - ((passed >> shift[value]) & mask)
            number += terms[kinds[value], place, (seen >> shift[value]) & mask]
            passed += later[value]
            seen += own[value]
        return number if seen == expected and number < size else -1

    return rank


def _unranker(cells: Array, kinds: list[int], counts: list[int], terms: Array) -> Hook:
    values, amounts, filler = np.array(kinds), np.array([*counts, 0]), kinds[-1]
    length, placed = len(cells), len(counts)

    @hook
    def unrank(data: Any, number: int, row: Array) -> None:
        for i in range(length):
            row[cells[i]] = filler
        free = length
        for kind in range(placed):
            place, left = free, amounts[kind]
            for i in range(length - 1, -1, -1):
                if row[cells[i]] == filler:
                    place -= 1
                    if terms[kind, place, left - 1] <= number:
                        number -= terms[kind, place, left - 1]
                        row[cells[i]], left = values[kind], left - 1
                        if left == 0:
                            break
            free -= amounts[kind]

    return unrank
