"""A puzzle that is given only as its goal and the permutations that are its moves.

A cell is a position, and its value numbers the colour there, in the order of first appearance in the goal.
Move p takes `state` to `state[p]`.
"""

import copy
import hashlib
import json
import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache, cached_property
from typing import Any

import numpy as np

from search.compiler.intrinsics import gatherer
from search.domain import NO_ACTION, Array, Ranking, Rules, Symmetry, fixed_count, unit_cost
from search.domains.goals import AnyGoal, renaming
from search.domains.permutations import APOSTROPHES, MOST_CELLS, WORD, equals_hook
from search.errors import InputError
from search.jit import hook
from search.structures.arrangements import arrangement_ranking
from search.structures.permutation_group import PermutationGroup, orbits
from search.structures.ranking import MOST_NUMBERS

MOST_MOVES = 4096
_FEW_ARRANGEMENTS, _SPARSEST = 2**24, 32  # more get a table only at up to so many for each solvable state
_DRAWS = 2**16


class PermutationPuzzle(AnyGoal):
    """Unless it is `one_way`, a move X whose inverse is not among the `generators` gets one, named X'."""

    def __init__(
        self,
        goal: Sequence[object],
        generators: Mapping[str, Sequence[int]],
        name: str = "permutation puzzle",
        walk_length: int | None = None,
        one_way: bool = False,
    ) -> None:
        require_positions(len(goal))
        self.name, self.colours = name, list(dict.fromkeys(map(str, goal)))
        self.goal = np.array([self.colours.index(str(colour)) for colour in goal], np.uint8)
        self.values, self.moves = len(self.colours), _moves(generators, len(goal), one_way)
        self._table = np.array(list(self.moves.values()), np.uint8)
        self._distinct, self._orbits = self.values == len(goal), orbits(self._table)
        if (self.goal[self._table] == self.goal).all():
            raise InputError("no move changes the goal, so there is nothing to solve")
        self.identity = self._identity(self.colours)
        self._solved = self.goal  # what a scramble is made of, whatever goal is given later
        self._ranked = self.goal  # any arrangement that has the goal's colours in each orbit
        self.branching, self.data = len(self.moves), (self._table.ravel(),)
        numbers = {move: number for number, move in enumerate(self.moves.values())}
        undoing = tuple(numbers.get(inverse_of(move), NO_ACTION) for move in numbers)
        self.rules = _rules(tuple(self.goal.tolist()), undoing)
        # Three times the depth at which a tree of these moves has as many nodes as there are arrangements.
        depth = math.log(self._arrangements(range(self.values)).size, max(self.branching - 1, 1.5))
        self.walk_length = walk_length or max(math.ceil(3 * depth), len(goal))

    @cached_property
    def group(self) -> PermutationGroup:
        return PermutationGroup(self._table)

    def _read(self, text: str) -> Array:
        """The colours in order, or moves that scramble the goal."""
        words = WORD.findall(text)
        colours = list("".join(words)) if all(len(colour) == 1 for colour in self.colours) else words
        counts, wanted = Counter(colours), Counter(self.colours[value] for value in self.goal)
        if counts == wanted:
            return np.array([self.colours.index(colour) for colour in colours], np.uint8)
        moves = [word if word in self.moves else word.translate(APOSTROPHES) for word in words]
        unlike_a_slip = len(colours) != len(self.goal) or not set(colours) <= set(wanted)
        if moves and set(moves) <= set(self.moves) and unlike_a_slip:
            state = self._solved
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

    def _write(self, typed: Array) -> str:
        return " ".join(self.colours[value] for value in typed)

    def _toward(self, goal: str) -> "PermutationPuzzle":
        """Where colours repeat, no renaming may give the goal, which then needs tables of its own."""
        if np.array_equal(typed := self._read(goal), self.goal):
            return self
        relabelling, text = renaming(typed, self.goal), self._write(typed)
        if np.array_equal(relabelling(typed), self.goal):
            items = {
                self.pattern_items[old]: self.pattern_items[new] for old, new in enumerate(relabelling.values)
            }
            return self._relabelled(text, relabelling, typed_items=items)
        other = copy.copy(self)
        other.name, other.identity = f"{self.name} toward {text}", self.identity | {"goal": text}
        for cached in ("fewest_states", "partitions"):
            vars(other).pop(cached, None)
        other.goal, other.data = typed, (self.data[0], typed)
        other._ranked = typed.copy()
        for orbit in map(list, self._orbits):  # so that such goals share the kernels of their rankings
            other._ranked[orbit] = np.sort(typed[orbit])
        other.rules = replace(self.rules, is_goal=_is_given_goal)
        return other

    def backward(self) -> "PermutationPuzzle":
        if self.rules.inverse is not None:
            return self
        other = copy.copy(self)
        moves = np.argsort(self.data[0].reshape(self.branching, -1)).astype(np.uint8)
        other.data = (moves.ravel(), *self.data[1:])
        return other

    @property
    def traits(self) -> dict[str, Any]:
        generators = _digest(sorted(self.moves.values()))[:16]
        return {"positions": len(self.goal), "generators": generators, "like colours": self.goal.tolist()}

    def symmetry_to(self, identity: dict[str, Any]) -> Symmetry | None:
        """The names of colours and moves do not matter. Without `traits`, the colours are tried in order."""
        in_order = sorted(self.colours, key=lambda colour: (len(colour), colour))
        is_alike = all(identity.get(key) == trait for key, trait in self.traits.items())
        is_alike |= identity == self._identity(in_order)
        return renaming(self.goal, self.goal) if is_alike else None

    def _identity(self, colours: Sequence[str]) -> dict[str, Any]:
        digest = _digest([[colours[value] for value in self.goal], list(self.moves.items())])
        return {"domain": "permutation", "distinct": self._distinct, "sha256": digest}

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
        typed, goal = self.as_typed(state), self.as_typed(self.goal)
        for orbit in map(list, self._orbits):
            if extra := Counter(typed[orbit].tolist()) - Counter(goal[orbit].tolist()):
                return f"a piece {self.colours[min(extra)]} is among positions that no move takes it out of"
        if self._distinct and state.astype(np.uint8) not in self.group:
            return "no product of the moves makes this permutation"
        return None

    def ranking(self) -> Ranking:
        ranking = self._arrangements(range(self.values))
        if ranking.size > _FEW_ARRANGEMENTS and ranking.size > min(
            _SPARSEST * self.fewest_states, MOST_NUMBERS
        ):
            raise InputError(f"{self.name} has over 10^{int(math.log10(ranking.size))} arrangements")
        return ranking

    @cached_property
    def fewest_states(self) -> int:
        """Where colours repeat, an estimate from how many random states are equal."""
        if self._distinct:
            return self.group.order
        states = self.random_states(_DRAWS, np.random.default_rng(0))
        counts = np.unique(states.view(f"V{states.shape[1]}"), return_counts=True)[1]
        return min(math.comb(_DRAWS, 2) // (int(counts @ (counts - 1)) // 2 + 1) + 1, self.group.order)

    @cached_property
    def partitions(self) -> dict[str, list[list[int]]]:
        """Where the puzzle is several small ones side by side, the sum of their tables is exact."""
        parts: list[set[int]] = []
        for colours in self._moved_colours.values():
            parts = [part for part in parts if not part & colours] + [
                colours.union(*filter(colours.intersection, parts))
            ]
        patterns = sorted(map(sorted, filter(None, parts)))
        is_quick = all(self.pattern_ranking(tuple(pattern)).size <= _FEW_ARRANGEMENTS for pattern in patterns)
        return {"parts": patterns} if len(patterns) > 1 and is_quick else {}

    def shared_move(self, patterns: Sequence[tuple[int, ...]]) -> str | None:
        for name, colours in self._moved_colours.items():
            if len(changed := [list(pattern) for pattern in patterns if colours & set(pattern)]) > 1:
                return f"the move {name} can carry pieces of both {changed[0]} and {changed[1]}"
        return None

    @property
    def _moved_colours(self) -> dict[str, set[int]]:
        """For each move, the `pattern_items` that it may carry to where another colour was."""
        colours = [{self.pattern_items[value] for value in self.goal[list(orbit)]} for orbit in self._orbits]
        mixed = [
            (list(orbit), each) for orbit, each in zip(self._orbits, colours, strict=True) if len(each) > 1
        ]
        return {
            name: set[int]().union(*(each for orbit, each in mixed if move[orbit].tolist() != orbit))
            for name, move in zip(self.moves, self._table, strict=True)
        }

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
        return arrangement_ranking(self._ranked.tolist(), values, self._orbits)


def require_positions(count: int) -> None:
    if not 2 <= count <= MOST_CELLS:
        raise InputError(f"a goal has 2 to {MOST_CELLS} positions, not {count}")


def inverse_of(move: Sequence[int]) -> tuple[int, ...]:
    return tuple(np.argsort(move).tolist())


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()


def _moves(generators: Mapping[str, Sequence[int]], cells: int, one_way: bool) -> dict[str, tuple[int, ...]]:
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
        if not one_way and inverse_of(move) not in names:
            other = name[:-1] if name.endswith("'") and name != "'" else name + "'"
            if other in generators or other in moves:
                raise InputError(f"generator {other} is not the inverse of {name}")
            moves[other] = inverse_of(move)
    return moves


@hook
def _is_given_goal(data: Any, row: Array) -> bool:
    """A goal in `data` needs no kernels of its own."""
    difference = 0
    for cell in range(len(data[1])):
        difference |= row[cell] ^ data[1][cell]
    return difference == 0


@cache
def _rules(goal: tuple[int, ...], undoing: tuple[int, ...]) -> Rules:
    cells, count, permute = len(goal), len(undoing), gatherer(len(goal))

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
        inverse=None if NO_ACTION in undoing else undoing,
        partial_inverse=undoing if NO_ACTION in undoing else None,
    )
