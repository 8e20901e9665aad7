"""Numbers for where some pieces of a cube are: the Lehmer code of their places, then their spins."""

import math
from functools import cache
from typing import Any

import numpy as np

from search.domain import Array, Ranking
from search.domains.cube.geometry import SLOTS
from search.jit import hook

_FOUR, _NIBBLE = np.uint64(4), np.uint64(15)
_IN_ORDER, _ABOVE = np.uint64(0xFEDCBA9876543210), np.uint64(0x1111111111111110)  # four bits a place


@cache
def piece_ranking(members: tuple[int, ...], places: int, sides: int) -> Ranking:
    """Of the pieces in the cells `members`. If they fill all places, the last spin follows from the rest."""
    cells, count = np.array(members, np.uintp), len(members)
    complete = count == places
    free_spins = count - complete
    spin_states = sides**free_spins
    shifts, spins = np.arange(SLOTS, dtype=np.uint64) // sides * 4, np.arange(SLOTS) % sides
    later = _ABOVE << shifts

    @hook
    def rank(data: Any, row: Array) -> int:
        digits, order, spin, total = _IN_ORDER, 0, 0, 0
        for i in range(count):
            slot = row[cells[i]]
            order = order * (places - i) + int(np.int64((digits >> shifts[slot]) & _NIBBLE))
            digits -= later[slot]
            spin = spin * sides + spins[slot] if i < free_spins else spin
            total += spins[slot]
        return -1 if complete and total % sides else order * spin_states + spin

    @hook
    def unrank(data: Any, number: int, row: Array) -> None:
        rest, spin = np.uint64(number) // np.uint64(spin_states), np.uint64(number) % np.uint64(spin_states)
        digits, free, total = np.uint64(0), _IN_ORDER, 0
        for i in range(count):
            radix = np.uint64(places - count + 1 + i)
            rest, digits = rest // radix, (digits << _FOUR) | (rest % radix)
        for i in range(count):
            shift = _FOUR * ((digits >> _FOUR * np.uint64(i)) & _NIBBLE)
            row[cells[i]] = np.uint64(sides) * ((free >> shift) & _NIBBLE)
            free ^= (free ^ (free >> _FOUR)) >> shift << shift  # close the gap
        for i in range(free_spins - 1, -1, -1):
            row[cells[i]] += spin % np.uint64(sides)
            total += int(np.int64(spin % np.uint64(sides)))
            spin //= np.uint64(sides)
        if complete:
            row[cells[count - 1]] += -total % sides

    return Ranking(math.perm(places, count) * spin_states, rank, unrank)
