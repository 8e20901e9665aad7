"""Lehmer codes: a number, with no gaps, for each way to place some distinct values on the cells of a row.

The i-th value's digit counts the cells before its own that none of the values ahead of it in the list takes.
The first value's digit is the most significant.
"""

import math
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from search.compiler.intrinsics import finder
from search.domain import Array, Ranking
from search.errors import InputError
from search.jit import Hook, hook

MOST_PLACED = 16  # a word holds four bits for each
MOST_NUMBERS = 2**40  # of a ranking that can be used; a larger one only tells its size
_MOST_SCATTERED = 8  # values of a longer row: a word holds a byte for each, and no table could hold more
_FOUR, _NIBBLE = np.uint64(4), np.uint64(15)


class Lehmer(NamedTuple):
    size: int
    encode: Hook  # (row) -> (number, sum of the digits); for a whole permutation, that sum is its inversions
    decode: Hook  # (number, row) -> sum of the digits


def require_rankable(cells: int, name: str, formula: str) -> None:
    if cells > MOST_PLACED:
        raise InputError(f"{name} has {formula} states, too many for any table")


def digit_weights(cells: int, placed: int) -> Array:
    """(placed,) what one step of each digit adds to the number."""
    return np.array([math.perm(cells - 1 - i, placed - 1 - i) for i in range(placed)], np.int64)


@cache
def lehmer(cells: int, values: tuple[int, ...]) -> Lehmer:
    """The code of the cells that hold `values`, by one pass over at most MOST_PLACED cells."""
    placed, members = len(values), list(values)
    weight, shift, later = np.zeros(cells, np.int64), np.zeros(cells, np.uint64), np.zeros(cells, np.uint64)
    weight[members] = digit_weights(cells, placed)
    shift[members] = 4 * np.arange(placed)
    later[members] = [(0x1111111111111110 << 4 * i) % 2**64 for i in range(placed)]

    @hook
    def encode(row: Array) -> tuple[int, int]:
        passed, number, total = np.uint64(0), 0, 0  # four bits a value: how many ahead of it have been seen
        for cell in range(cells):
            value = row[cell]
            digit = cell - int(np.int64((passed >> shift[value]) & _NIBBLE))
            passed += later[value]
            number += digit * weight[value]
            total += digit
        return number, total

    return Lehmer(math.perm(cells, placed), encode, _decoder(cells, values))


def _decoder(cells: int, values: tuple[int, ...]) -> Hook:
    """Inserts the values into one word, last first, each where its digit says."""
    placed, backwards = len(values), np.array(values[::-1], np.uint64)
    fillers = np.uint64(0x1111111111111111 * (_filler(cells, values) % 16))

    @hook
    def decode(number: int, row: Array) -> int:
        rest, word, total = np.uint64(number), fillers, 0
        for i in range(placed):
            radix = np.uint64(cells - placed + 1 + i)
            rest, digit = rest // radix, rest % radix
            total += int(np.int64(digit))
            above = word >> _FOUR * digit << _FOUR * digit
            word = (word ^ above) | (backwards[i] << _FOUR * digit) | (above << _FOUR)
        for cell in range(cells):
            row[cell] = (word >> _FOUR * np.uint64(cell)) & _NIBBLE
        return total

    return decode


def _filler(cells: int, values: tuple[int, ...]) -> int:
    """What the free cells of a decoded row hold."""
    return min(set(range(cells)) - set(values), default=0)


@cache
def placement_ranking(cells: int, values: tuple[int, ...]) -> Ranking:
    """States that have `values` on the same cells share a number."""
    if cells > MOST_PLACED:
        return _scattered_ranking(cells, values)
    size, encode, decode = lehmer(cells, values)

    @hook
    def rank(data: Any, row: Array) -> int:
        return encode(row)[0]

    @hook
    def unrank(data: Any, number: int, row: Array) -> None:
        decode(number, row)

    return Ranking(size, rank, unrank)


def _scattered_ranking(cells: int, values: tuple[int, ...]) -> Ranking:
    """The numbers of `lehmer`, for a few values in a long row."""
    size, placed = math.perm(cells, len(values)), len(values)
    if placed > _MOST_SCATTERED or size > MOST_NUMBERS:
        return too_many(size)
    members, filler = np.array(values, np.uint8), _filler(cells, values)

    @hook
    def unrank(data: Any, number: int, row: Array) -> None:
        rest, places = np.uint64(number), 0
        for i in range(placed):  # the last value first; each pushes along those from its place on
            radix = np.uint64(cells - placed + 1 + i)
            rest, place = rest // radix, int(np.int64(rest % radix))
            for behind in range(i):
                places += int((places >> 8 * behind) & 255 >= place) << 8 * behind
            places = places << 8 | place
        row[:cells] = filler
        for i in range(placed):
            row[np.uintp((places >> 8 * i) & 255)] = members[i]

    return Ranking(size, pattern_rank(tuple(range(cells)), values), unrank)


@cache
def pattern_rank(names: tuple[int, ...], values: tuple[int, ...]) -> Hook:
    """(data, row) -> the code of a few `values`, by looking for each. Cell c counts as cell names[c]."""
    cells, placed, members = len(names), len(values), np.array(values, np.uint8)
    place_of, bits = finder(names), 4 if cells <= MOST_PLACED else 8

    @hook
    def rank(data: Any, row: Array) -> int:
        places, number = 0, 0
        for i in range(placed):
            digit = place = place_of(row, members[i])
            for ahead in range(i):
                digit -= (places >> bits * ahead) & (2**bits - 1) < place
            places, number = places << bits | place, number * (cells - i) + digit
        return number

    return rank


@cache
def product(first: Ranking, second: Ranking) -> Ranking:
    """Of two rankings that read different cells."""
    (_, rank_first, unrank_first), (size, rank_second, unrank_second) = first[:3], second[:3]
    if first.size * size > MOST_NUMBERS:
        return too_many(first.size * size)

    @hook
    def rank(data: Any, row: Array) -> int:
        high, low = rank_first(data, row), rank_second(data, row)
        return high * size + low if min(high, low) >= 0 else -1

    @hook
    def unrank(data: Any, number: int, row: Array) -> None:
        unrank_first(data, number // size, row)
        unrank_second(data, number % size, row)

    return Ranking(first.size * size, rank, unrank)


def too_many(size: int) -> Ranking:
    """Stands for a ranking that no table could hold, so that its size can be refused."""

    def refuse(*arguments: Any) -> None:
        raise InputError(f"{size:,} states are too many to number")

    return Ranking(size, refuse, refuse)
