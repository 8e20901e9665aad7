"""Distances of all the states that reach a goal, in a domain that has no ranking. One is found on the way.

The *index* of such a table is what its ranking is made from, and has one of two forms:

- A box: (cells, 256) bool, the values that each cell takes. A state's number has a digit for each cell. This
  suits a space that fills most of its box, such as Hanoi's, and is swept like any ranked domain.
- Slots: (size, width) rows in a hash table with linear probing. A state's number is its slot.
"""

import math
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from search.compiler.intrinsics import load_word
from search.distances.breadth_first import ranks, sweep
from search.distances.dijkstra import backward_distances, states_of
from search.distances.forecasts import require_box_settles, require_walks_meet
from search.distances.layers import unreached
from search.domain import Array, Domain, Ranking, Rules
from search.errors import InputError
from search.expansion import copy_hook, to_rows
from search.jit import Hook, Kernel, hook
from search.support.machine import MEGABYTE, free_megabytes
from search.support.progress import Progress

_SMALL_BOX, _SPARSEST = 2**16, 32  # a larger box is swept while it has at most so many entries a state
_OUTSIDE = -(2**44)  # the term of a value that the box lacks
_AT_ONCE = 2**18
_SOON_FOUND = 2**20  # states; past them, a search first asks whether it can end
_FIBONACCI = np.uint64(0x9E3779B97F4A7C15)


class Reached(NamedTuple):
    index: Array  # type: ignore[assignment]
    distances: Array  # by number; unsigned if they are whole, and otherwise float64

    def ranking(self, rules: Rules) -> Ranking:
        if self.index.dtype == np.bool_:
            return _box_ranking(rules, self.index)
        data = self.index, self.distances, unreached(self.distances)
        return Ranking(len(self.distances), *_slot_hooks(rules)[:2], data=data)


def reachable_distances(domain: Domain, threads: int, progress: Progress) -> Reached:
    """In whichever form is the smaller, or nearly."""
    has_box = domain.rules.dtype == np.uint8
    if has_box and domain.unit_costs and (swept := _swept(domain, threads, progress)):
        return swept
    nodes = backward_distances(domain, progress=progress, most=_SOON_FOUND)
    if len(nodes) > _SOON_FOUND:
        require_walks_meet(domain)
        nodes = backward_distances(domain, progress=progress)
    parts = [nodes[first : first + _AT_ONCE] for first in range(0, len(nodes), _AT_ONCE)]
    empty, slots = _no_distance(nodes["distance"]), len(nodes) * 4 // 3 + 1
    slot_bytes = slots * (8 * domain.rules.words + empty.itemsize)
    box = np.any([_box_of(states_of(domain, part)) for part in parts], axis=0) if has_box else None
    if box is not None and _size(box) * empty.itemsize <= slot_bytes:
        _require_room(domain, _size(box) * empty.itemsize)
        table = Reached(box, np.full(_size(box), empty))
        for part in parts:
            numbers = ranks(domain, table.ranking(domain.rules), states_of(domain, part))
            table.distances[numbers] = part["distance"]
        return table
    _require_room(domain, slot_bytes)
    table = Reached(np.zeros((slots, domain.rules.width), domain.rules.dtype), np.full(slots, empty))
    for part in parts:
        rows, distances = to_rows(domain, states_of(domain, part)), part["distance"].astype(empty.dtype)
        _slot_hooks(domain.rules)[2]((*table, empty), rows, distances)
    return table


def _swept(domain: Domain, threads: int, progress: Progress) -> Reached | None:
    """The box begins as the goal's, and grows by the values that a sweep meets outside it."""
    box = _box_of(domain.goals)
    states, room = len(domain.goals), free_megabytes() * MEGABYTE / 4
    while _size(box) <= max(_SMALL_BOX, _SPARSEST * states) and _size(box) < room:
        ranking = _box_ranking(domain.rules, box)
        terms, values, radices = ranking.data or ()
        met, goal = box.copy(), int(ranks(domain, ranking, domain.goal[None])[0])
        noting = ranking._replace(
            rank=_noting(ranking.rank, len(box)), data=(terms, values, radices, met, goal)
        )
        distances = sweep(domain, noting, threads=threads, progress=progress)
        if np.array_equal(met, box):
            return Reached(box, distances)
        states = int(np.count_nonzero(distances != unreached(distances)))
        if states > _SOON_FOUND and domain.is_users:  # an abstraction's forgotten cells never change
            require_box_settles(domain, box.sum(axis=1), states, room)
        box = met
    return None


def _no_distance(distances: Array) -> Any:
    """`unreached`, in the smallest type that holds them."""
    greatest = distances.max()
    is_whole = greatest < 2**32 - 1 and not (distances % 1).any()
    kind = np.min_scalar_type(int(greatest) + 1) if is_whole else distances.dtype
    return kind.type(unreached(np.empty(0, kind)))


def _require_room(domain: Domain, nbytes: int) -> None:
    if nbytes > free_megabytes() * MEGABYTE:
        raise InputError(f"memory holds the states of {domain.name}, but not their table beside them")


def _box_of(states: Array) -> Array:
    return np.array([np.bincount(column, minlength=256) > 0 for column in states.T])


def _size(box: Array) -> int:
    return math.prod(box.sum(axis=1).tolist())


def _box_ranking(rules: Rules, box: Array) -> Ranking:
    radices = box.sum(axis=1)
    terms = np.where(box, (box.cumsum(axis=1) - 1) * (radices.cumprod() // radices)[:, None], _OUTSIDE)
    values = np.argsort(~box, axis=1, kind="stable").astype(np.uint8)
    data = np.ascontiguousarray(terms.T), values, radices.astype(np.uint64)
    return Ranking(_size(box), *_box_hooks(rules.cells), data=data)


@cache
def _box_hooks(cells: int) -> tuple[Hook, Hook]:
    @hook
    def rank(data: Any, row: Array) -> int:
        number = 0
        for cell in range(cells):
            number += data[0][row[cell], cell]
        return number

    @hook
    def unrank(data: Any, number: int, row: Array) -> None:
        rest = np.uint64(number)
        for cell in range(cells):
            radix = data[2][cell]
            row[cell] = data[1][cell, rest % radix]
            rest //= radix

    return rank, unrank


@cache
def _noting(rank: Hook, cells: int) -> Hook:
    @hook
    def rank_or_note(data: Any, row: Array) -> int:
        """A state outside the box stands as the goal, which marks nothing."""
        number = rank(data, row)
        if number >= 0:
            return number
        for cell in range(cells):
            data[3][cell, row[cell]] = True
        return data[4]

    return rank_or_note


@cache
def _slot_hooks(rules: Rules) -> tuple[Hook, Hook, Kernel]:
    """`rank`, `unrank`, and the kernel that enters rows. An empty slot is one with no distance."""
    words, cells, copy = rules.words, rules.cells, copy_hook(rules)

    @hook
    def slot_of(data: Any, row: Array) -> int:
        slots, distances, empty = data
        mixed = np.uint64(0)
        for i in range(words):
            mixed = (mixed ^ load_word(row, i)) * _FIBONACCI
            mixed ^= mixed >> np.uint64(29)
        slot = (((mixed * _FIBONACCI) >> np.uint64(32)) * np.uint64(len(slots))) >> np.uint64(32)
        while distances[slot] != empty:
            difference = np.uint64(0)
            for i in range(words):
                difference |= load_word(slots[slot], i) ^ load_word(row, i)
            if not difference:
                break
            slot = slot + np.uint64(1) if slot + np.uint64(1) < len(slots) else np.uint64(0)
        return int(np.int64(slot))

    @hook
    def unrank(data: Any, number: int, row: Array) -> None:
        for cell in range(cells):
            row[cell] = data[0][number, cell]

    def enter(data: Any, rows: Array, distances: Array) -> None:
        for i in range(len(rows)):
            slot = slot_of(data, rows[i])
            copy(rows[i], data[0][slot])
            data[1][slot] = distances[i]

    return slot_of, unrank, Kernel(enter)
