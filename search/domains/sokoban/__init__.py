"""Sokoban on boards of one size. The cost is the player's moves; rules.py describes a state."""

import copy
import hashlib
import math
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from search.domain import Array, Domain, Features, Ranking, Symmetry
from search.domains.sokoban.features import FEATURES
from search.domains.sokoban.rules import BOX, DEAD, MOVES, PLAYER, TARGET, VALUES, WALL, is_box, rules
from search.domains.sokoban.xsb import MOST_SIDE, LevelError, decode, encode, split_rows
from search.errors import InputError

USUAL_SIDE = 10  # of Boxoban's levels


class Sokoban(Domain):
    """`levels(domain)` gives the (count, cells) starts that goals and random states come from. It is called
    when they are first needed, which solving never does. `rows` and `cols` include the outer wall."""

    values, branching, walk_length, implied_value = VALUES, len(MOVES), 40, WALL
    dead_end_excess = 30  # with more, the mere risk of a deadlock outweighs the differences in length

    def __init__(
        self,
        rows: int = USUAL_SIDE,
        cols: int = USUAL_SIDE,
        levels: Callable[["Sokoban"], Array] | None = None,
    ) -> None:
        if not (3 <= rows <= MOST_SIDE and 3 <= cols <= MOST_SIDE):
            raise InputError(f"a Sokoban board has 3 to {MOST_SIDE} rows and columns, not {rows}x{cols}")
        self.rows, self.cols, self.shape, self._load = rows, cols, (rows - 2, cols - 2), levels
        self.name = f"{rows}x{cols} Sokoban"
        self.identity = {"domain": "sokoban", "rows": rows, "cols": cols}
        self.rules = rules(*self.shape, False)
        board = np.arange(self.rules.cells).reshape(self.shape)
        images = [board, board[::-1], board[:, ::-1], board[::-1, ::-1]]
        self._images = np.array([image.ravel() for image in images + [i.T for i in images if rows == cols]])
        self.mirror = Symmetry(self._images[1], np.arange(VALUES, dtype=np.uint8))

    def parse(self, text: str) -> Array:
        """XSB rows, separated by line breaks or `|`."""
        try:
            return encode(split_rows(text), self.rows, self.cols)
        except LevelError as error:
            raise InputError(f"row {error.row + 1} of the level: {error}") from None

    def format(self, state: Array) -> str:
        return decode(np.reshape(state, self.shape))

    def format_moves(self, start: Array, actions: Sequence[int]) -> str:
        return "".join(MOVES[action] for action in actions)

    def require_valid(self, state: Array) -> None:
        if not np.array_equal(self.parse(self.format(state)), state):
            raise InputError("the cells disagree with the level that they draw; make a state with `parse`")

    def why_unsolvable(self, state: Array) -> str | None:
        if BOX + DEAD in state:
            return "a box stands on a dead square, from which no pushes lead to a target"
        return None

    def backward(self) -> Domain:
        pulling = copy.copy(self)
        pulling.rules = rules(*self.shape, self.rules is rules(*self.shape, False))
        return pulling

    def ranking(self) -> Ranking:
        raise InputError(f"a state of {self.name} holds its level, so no table has room for them all")

    def features(self) -> Features:
        if (self.rows, self.cols) != (USUAL_SIDE, USUAL_SIDE):
            raise InputError(
                f"Sokoban has features only at 10x10, so model.features must be false for {self.name}"
            )
        return FEATURES

    @cached_property
    def levels(self) -> Array:
        if self._load is None:
            raise InputError(f"{self.name} was given no levels to make goals and random states from")
        return self._load(self)

    @property
    def sources(self) -> dict[str, Any]:
        return {"domain.levels": hashlib.sha256(self.levels.tobytes()).hexdigest()[:16]}

    @property
    def goal(self) -> Array:  # type: ignore[override]
        return self.goals[0]

    @cached_property
    def goals(self) -> Array:
        """Of each level, with the player on each square that is no target."""
        grounds = np.unique(self.levels % BOX, axis=0)
        level, cell = np.nonzero(grounds > TARGET)
        if not len(level):
            raise InputError("no level has a square for the player that is not a target")
        goals = np.where(grounds == TARGET, BOX + TARGET, grounds)[level]
        goals[np.arange(len(goals)), cell] += PLAYER
        return goals

    @property
    def most_states(self) -> int:
        live, floors = (
            ((self.levels % BOX > WALL) & (self.levels % BOX < top)).sum(1) for top in (DEAD, BOX)
        )
        counts = zip(live.tolist(), floors.tolist(), is_box(self.levels).sum(1).tolist(), strict=True)
        return sum(math.comb(squares, boxes) * (floor - boxes) for squares, floor, boxes in counts)

    def random_states(self, count: int, rng: np.random.Generator) -> Array:
        """The starts of the levels, turned and reflected."""
        return self._drawn(self.levels, count, rng)

    def random_goals(self, count: int, rng: np.random.Generator) -> Array:
        return self._drawn(self.goals, count, rng)

    def _drawn(self, states: Array, count: int, rng: np.random.Generator) -> Array:
        images = self._images[rng.integers(len(self._images), size=count)]
        return states[rng.integers(len(states), size=(count, 1)), images]
