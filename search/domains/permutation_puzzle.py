"""A puzzle that is given only as its goal and the permutations that are its moves.

A cell is a position, and its value numbers the colour there, in the order of first appearance in the goal.
Move p takes `state` to `state[p]`.
"""

import hashlib
import json
import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache, cached_property
from typing import Any

import numpy as np

from search.compiler.intrinsics import gatherer
from search.domain import Array, Domain, Ranking, Rules, fixed_count, unit_cost
from search.domains.permutations import APOSTROPHES, MOST_CELLS, WORD, equals_hook
from search.errors import InputError
from search.jit import hook
from search.structures.arrangements import arrangement_ranking
from search.structures.permutation_group import PermutationGroup, orbits
from search.structures.ranking import MOST_NUMBERS

MOST_MOVES = 4096


class PermutationPuzzle(Domain):
    """A move X whose inverse is not among the `generators` gets one, named X'."""

    def __init__(
        self,
        goal: Sequence[object],
        generators: Mapping[str, Sequence[int]],
        name: str = "permutation puzzle",
        walk_length: int | None = None,
    ) -> None:
        require_positions(len(goal))
        self.name, self.colours = name, list(dict.fromkeys(map(str, goal)))
        self.goal = np.array([self.colours.index(str(colour)) for colour in goal], np.uint8)
        self.values, self.moves = len(self.colours), _with_inverses(generators, len(goal))
        self._table = np.array(list(self.moves.values()), np.uint8)
        self._distinct, self._orbits = self.values == len(goal), orbits(self._table)
        if (self.goal[self._table] == self.goal).all():
            raise InputError("no move changes the goal, so there is nothing to solve")
        digest = hashlib.sha256(json.dumps([list(map(str, goal)), list(self.moves.items())]).encode())
        self.identity = {"domain": "permutation", "distinct": self._distinct, "sha256": digest.hexdigest()}
        self.branching, self.data = len(self.moves), (self._table.ravel(),)
        numbers = {move: number for number, move in enumerate(self.moves.values())}
        self.rules = _rules(tuple(self.goal.tolist()), tuple(numbers[inverse_of(move)] for move in numbers))
        # Three times the depth at which a tree of these moves has as many nodes as there are arrangements.
        depth = math.log(self._arrangements(range(self.values)).size, max(self.branching - 1, 1.5))
        self.walk_length = walk_length or max(math.ceil(3 * depth), len(goal))

    @cached_property
    def group(self) -> PermutationGroup:
        return PermutationGroup(self._table)

    def parse(self, text: str) -> Array:
        """The colours in order, or moves that scramble the goal."""
        words = WORD.findall(text)
        colours = list("".join(words)) if all(len(colour) == 1 for colour in self.colours) else words
        counts, wanted = Counter(colours), Counter(self.colours[value] for value in self.goal)
        if counts == wanted:
            return np.array([self.colours.index(colour) for colour in colours], np.uint8)
        moves = [word if word in self.moves else word.translate(APOSTROPHES) for word in words]
        unlike_a_slip = len(colours) != len(self.goal) or not set(colours) <= set(wanted)
        if moves and set(moves) <= set(self.moves) and unlike_a_slip:
            state = self.goal
            for move in moves:
                state = state[list(self.moves[move])]
            return state
        for word, move in zip(words, moves, strict=True):
            if move not in self.moves and word not in wanted and not set(word) <= set(colours) & set(wanted):
                raise InputError(f"{word[:20]!r} is neither a colour nor a move of {self.name}")
        if len(colours) != len(self.goal):
            raise InputError(f"a state of {self.name} has {len(self.goal)} positions, not {len(colours)}")
        colour = next(iter(wanted - counts))
        raise InputError(f"a state of {self.name} has {wanted[colour]} of {colour}, not {counts[colour]}")

    def format(self, state: Array) -> str:
        return " ".join(self.colours[value] for value in state)

    def format_moves(self, start: Array, actions: Sequence[int]) -> str:
        names = list(self.moves)
        return " ".join(names[action] for action in actions)

    def require_valid(self, state: Array) -> None:
        if sorted(state) != sorted(self.goal):
            raise InputError(f"a state of {self.name} has as many of each colour as its goal")

    def random_states(self, count: int, rng: np.random.Generator) -> Array:
        """Every solvable state comes from equally many elements of the group."""
        return self.goal[self.group.random(count, rng)]

    def why_unsolvable(self, state: Array) -> str | None:
        """Decides every state if the colours all differ."""
        for orbit in map(list, self._orbits):
            if extra := Counter(state[orbit].tolist()) - Counter(self.goal[orbit].tolist()):
                return f"a piece {self.colours[min(extra)]} is among positions that no move takes it out of"
        if self._distinct and state.astype(np.uint8) not in self.group:
            return "no product of the moves makes this permutation"
        return None

    def ranking(self) -> Ranking:
        ranking = self._arrangements(range(self.values))
        if ranking.size > MOST_NUMBERS:
            raise InputError(
                f"{self.name} has over 10^{int(math.log10(ranking.size))} arrangements, too many for a table"
            )
        return ranking

    def pattern_ranking(self, pattern: tuple[int, ...]) -> Ranking:
        return self._arrangements([self.pattern_items.index(item) for item in pattern])

    @cached_property
    def pattern_items(self) -> Sequence[int]:
        """The colours, if they are whole numbers, and otherwise their values."""
        numbered = all(re.fullmatch("0|[1-9][0-9]*", colour) for colour in self.colours)
        return list(map(int, self.colours)) if numbered else range(self.values)

    def contexts(self, states: Array) -> Array | None:
        return np.zeros(len(states), np.int64) if self._distinct else None

    def _arrangements(self, values: Sequence[int]) -> Ranking:
        return arrangement_ranking(self.goal.tolist(), values, self._orbits)


def require_positions(count: int) -> None:
    if not 2 <= count <= MOST_CELLS:
        raise InputError(f"a goal has 2 to {MOST_CELLS} positions, not {count}")


def inverse_of(move: Sequence[int]) -> tuple[int, ...]:
    return tuple(np.argsort(move).tolist())


def _with_inverses(generators: Mapping[str, Sequence[int]], cells: int) -> dict[str, tuple[int, ...]]:
    if not 1 <= len(generators) <= MOST_MOVES:
        raise InputError(f"a puzzle has 1 to {MOST_MOVES:,} generators, not {len(generators):,}")
    names: dict[tuple[int, ...], str] = {}
    for name, move in generators.items():
        if sorted(move) != list(range(cells)):
            raise InputError(f"generator {name} is not a permutation of {cells} positions")
        if list(move) == sorted(move):
            raise InputError(f"generator {name} moves nothing")
        if (first := names.setdefault(tuple(map(int, move)), name)) != name:
            raise InputError(f"generators {first} and {name} are the same move")
    moves = {}
    for move, name in names.items():
        moves[name] = move
        if inverse_of(move) not in names:
            other = name[:-1] if name.endswith("'") and name != "'" else name + "'"
            if other in generators or other in moves:
                raise InputError(f"generator {other} is not the inverse of {name}")
            moves[other] = inverse_of(move)
    return moves


@cache
def _rules(goal: tuple[int, ...], inverse: tuple[int, ...]) -> Rules:
    cells, count, permute = len(goal), len(inverse), gatherer(len(goal))

    @hook
    def apply(data: Any, row: Array, action: int) -> None:
        permute(row, 0, row, 0, data[0], cells * action)

    return Rules(
        cells=cells,
        bits=max(goal).bit_length(),
        action_count=fixed_count(count),
        cost=unit_cost,
        apply=apply,
        is_goal=equals_hook(np.array(goal)),
        inverse=inverse,
    )
