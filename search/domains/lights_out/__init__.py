"""Lights Out. A state lists the lights by rows; action a toggles cell a and its neighbours, with no wrap."""

import re
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from search.compiler.intrinsics import count_bits, load_word
from search.domain import Array, Ranking, Rules, Symmetry, fixed_count, unit_cost
from search.domains.goals import AnyGoal, Goal
from search.domains.lights_out.light_chasing import LONGEST_SIDE, distance_formula, quiet_patterns
from search.domains.permutations import equals_hook, parse_numbers
from search.errors import InputError
from search.heuristic import Heuristic
from search.jit import hook

_MOST_RANKED_CELLS = 62
_LONGEST_PRUNED_SIDE = 12  # the automaton is built from the boards of all pairs of presses
_MOST_CELLS_NAMED = 16
_GATHER = np.uint64(0x0102040810204080)  # a product with it has the low bit of byte i in bit 56 + i


class LightsOut(AnyGoal):
    values, implied_value = 2, 0

    def __init__(self, size: int = 5, goal: Goal | None = None) -> None:
        if not 1 <= size <= LONGEST_SIDE:
            raise InputError(f"a side of Lights Out has 1 to {LONGEST_SIDE} cells, not {size}")
        self.size, self.branching, self.walk_length = size, size * size, size * size
        self.name = f"{size}x{size} Lights Out"
        self.identity = {"domain": "lightsout", "size": size}
        self.goal = np.zeros(size * size, np.uint8)
        self.rules = _rules(size)
        self.mirror = Symmetry(np.arange(size * size).reshape(size, size).T.ravel(), np.arange(2))
        self._quiet = quiet_patterns(size)
        self.adopt(goal)

    def _read(self, text: str) -> Array:
        """Digits may stand together, as in `010 111 010`."""
        lights = parse_numbers(re.sub(r"(?<=[01])(?=[01])", " ", text))
        if max(lights, default=0) > 1:
            raise InputError(f"a light is 0 or 1, not {max(lights)}")
        if len(lights) != len(self.goal):
            raise InputError(f"a state of {self.name} has {len(self.goal)} lights, not {len(lights)}")
        return np.array(lights, np.uint8)

    def _toward(self, goal: str) -> "LightsOut":
        """A light counts as lit where it differs from the goal."""
        if not (typed := self._read(goal)).any():
            return self
        return self._relabelled(self._write(typed), Symmetry(np.arange(len(typed)), typed[:, None] ^ [0, 1]))

    def format_moves(self, start: Array, actions: Sequence[int]) -> str:
        return " ".join(map(str, actions))

    def random_states(self, count: int, rng: np.random.Generator) -> Array:
        free = rng.integers(2, size=(count, len(self.goal) - len(self._quiet)), dtype=np.uint8)
        return np.hstack([free, free @ self._quiet[:, : free.shape[1]].T % 2])  # a wrap keeps the parity

    def why_unsolvable(self, state: Array) -> str | None:
        odd = np.flatnonzero(self._quiet @ state % 2)
        if not len(odd):
            return None
        cells = np.flatnonzero(self._quiet[odd[0]]).tolist()
        named = " ".join(map(str, cells[:_MOST_CELLS_NAMED])) + " ..." * (len(cells) > _MOST_CELLS_NAMED)
        wrong = "differs from the goal" if self.typed_goal else "is lit"
        return f"an odd number of the cells {named} {wrong}, and every press toggles an even number of them"

    def ranking(self) -> Ranking:
        if len(self.goal) > _MOST_RANKED_CELLS:
            free = len(self.goal) - len(self._quiet)
            raise InputError(f"{self.name} has 2^{free} states, too many for any table")
        return _ranking(self.size)

    def pattern_ranking(self, pattern: tuple[int, ...]) -> Ranking:
        return _pattern_ranking(pattern)

    @property
    def pattern_items(self) -> Sequence[int]:
        return range(len(self.goal))

    def contexts(self, states: Array) -> Array | None:
        return np.zeros(len(states), np.int64) if self.size <= _LONGEST_PRUNED_SIDE else None

    def exact_formula(self) -> Heuristic:
        return distance_formula(self, self.size)


@cache
def _rules(size: int) -> Rules:
    cells, words = size * size, -(-size * size // 8)

    @hook
    def toggle(row: Array, cell: int, step: int, exists: bool) -> None:
        row[np.uintp(cell + step * exists)] ^= np.uint8(exists)

    @hook
    def apply(data: Any, row: Array, action: int) -> None:
        toggle(row, action, -size, action >= size)
        toggle(row, action, -1, action % size > 0)
        toggle(row, action, 0, True)
        toggle(row, action, 1, action % size < size - 1)
        toggle(row, action, size, action < cells - size)

    @hook
    def fifths(data: Any, row: Array) -> int:
        """A press puts out five lights at most."""
        lit = 0
        for i in range(words):
            lit += count_bits(load_word(row, i))
        return (lit + 4) // 5

    return Rules(
        cells=cells,
        bits=1,
        action_count=fixed_count(cells),
        cost=unit_cost,
        apply=apply,
        is_goal=equals_hook(np.zeros(cells)),
        bound=fifths,
        inverse=tuple(range(cells)),
    )


@cache
def _ranking(size: int) -> Ranking:
    """The number's bits are the first lights. Each quiet pattern decides one of the last."""
    cells, words = size * size, -(-size * size // 8)
    masks = quiet_patterns(size) @ (1 << np.arange(cells))
    free = cells - len(masks)

    @hook
    def completed(number: int) -> int:
        board = number
        for i in range(cells - free):
            board |= (count_bits(number & masks[i]) & 1) << (free + i)
        return board

    @hook
    def rank(data: Any, row: Array) -> int:
        board = 0
        for i in range(words):
            board |= int(np.int64(load_word(row, i) * _GATHER >> np.uint64(56))) << 8 * i
        number = board & ((1 << free) - 1)
        return number if completed(number) == board else -1

    @hook
    def unrank(data: Any, number: int, row: Array) -> None:
        board = completed(number)
        for cell in range(cells):
            row[cell] = board >> cell & 1

    return Ranking(2**free, rank, unrank, f"2^{free}")


@cache
def _pattern_ranking(pattern: tuple[int, ...]) -> Ranking:
    """The number's bits are the lights of these cells."""
    cells, count = np.array(pattern, np.uintp), len(pattern)

    @hook
    def rank(data: Any, row: Array) -> int:
        number = 0
        for i in range(count):
            number |= int(np.int64(row[cells[i]])) << i
        return number

    @hook
    def unrank(data: Any, number: int, row: Array) -> None:
        for i in range(count):
            row[cells[i]] = number >> i & 1

    return Ranking(2**count, rank, unrank, f"2^{count}")
