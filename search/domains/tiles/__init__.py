"""Sliding-tile puzzles. A state lists the tile on each cell, row by row, with 0 as the blank."""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from typing import Any

import numpy as np

from search.domain import ILLEGAL, Array, Ranking, Rules, Symmetry, fixed_count
from search.domains.goals import AnyGoal, Goal, as_text, renaming
from search.domains.permutations import MOST_CELLS, equals_hook, random_permutations, require_permutation
from search.domains.tiles import homes
from search.domains.tiles.homes import MOVES
from search.domains.tiles.inputs import input_structure
from search.domains.tiles.notation import read_board
from search.domains.tiles.partitions import named_partitions
from search.errors import InputError
from search.inputs import InputStructure
from search.jit import hook
from search.structures.permutation_group import are_odd
from search.structures.ranking import lehmer, placement_ranking, require_rankable

GOALS = ("blank_last", "blank_first")


class Tiles(AnyGoal):
    """`goal` is one of GOALS, or any state. A row's one derived cell, row[cells], is the blank's position."""

    implied_value = 0
    in_every_pattern = (0,)
    branching = len(MOVES)
    _letters = MOVES

    def __init__(self, rows: int, cols: int, goal: Goal = "blank_last") -> None:
        if min(rows, cols) < 2 or rows * cols > MOST_CELLS:
            raise InputError(f"a board is at least 2x2 and at most {MOST_CELLS} cells, not {rows}x{cols}")
        self.values = cells = rows * cols
        with suppress(InputError):  # typed out, it is still the goal of the public sets
            goal = GOALS[1] if (read_board(as_text(goal), rows, cols, "") == range(cells)).all() else goal
        is_named = isinstance(goal, str) and goal in homes.named_homes(cells)
        self.rows, self.cols, self.convention = rows, cols, str(goal) if is_named else GOALS[0]
        self.name = f"{rows}x{cols} tiles ({self.convention})"
        self.identity = {"domain": "tiles", "rows": rows, "cols": cols, "goal": self.convention}
        self.goal = homes.goal_with(homes.named_homes(cells)[self.convention], cells)
        self.home = np.argsort(self.goal)  # (tile,): its cell in the goal
        self.walk_length = cells * (rows + cols)
        row, col = np.divmod(cell := np.arange(cells), cols)
        inside = np.stack([row > 0, col > 0, col < cols - 1, row < rows - 1], axis=1)
        # (cell, action): where the blank goes; off the board, it stays
        self.neighbours = (cell[:, None] + inside * [-cols, -1, 1, cols]).astype(np.uint8)
        # (tile, cell): moves from there to its home; 0 for the blank
        self.distances = abs(row[self.home, None] - row) + abs(col[self.home, None] - col)
        self._odd_steps = self.distances[0] % 2 == 1  # (cell,): from there to the blank's home
        self.distances[0] = 0
        if reflection := homes.reflection(rows, cols, self.home[0]):
            self.mirror = renaming(self.goal, self.goal, reflection.cells)
        self.rules = _rules(self)
        self.adopt(None if is_named else goal)

    def __eq__(self, other: object) -> bool:
        """Of boards that share their kernels."""
        return isinstance(other, Tiles) and self._board == other._board

    def __hash__(self) -> int:
        return hash(self._board)

    @property
    def _board(self) -> tuple[int, int, str]:
        return self.rows, self.cols, self.convention

    def _read(self, text: str) -> Array:
        return read_board(text, self.rows, self.cols, self.name)

    def _toward(self, goal: str) -> "Tiles":
        """The board is turned until the blank's home is this domain's, or else a standard one."""
        rows, cols, named = self.rows, self.cols, homes.named_homes(self.values)
        if goal not in named and re.fullmatch(r"[^\d]*|blank[_-].*", goal, re.IGNORECASE):
            raise InputError(f"the goal of a tile puzzle is {', '.join(GOALS)} or a state, not {goal!r}")
        typed = homes.goal_with(named[goal], self.values) if goal in named else self._read(goal)
        if np.array_equal(typed, self.goal):
            return self
        home, standard = int(typed.argmin()), self
        if not homes.view_between(rows, cols, home, self.home[0]):
            standard = _with_home(rows, cols, homes.standard_home(rows, cols, home))
        view = homes.view_between(rows, cols, home, standard.home[0])
        assert view is not None
        relabelling, text = renaming(typed, standard.goal, view.cells), self._write(typed)
        return standard._relabelled(
            text,
            relabelling,
            name=f"{rows}x{cols} tiles toward {text}",
            typed_items=dict(enumerate(relabelling.values.tolist())),
            _letters=view.moves,
        )

    def require_valid(self, state: Array) -> None:
        require_permutation(state.tolist(), 0, self.values, self.name)

    def format_moves(self, start: Array, actions: Sequence[int]) -> str:
        return "".join(self._letters[action] for action in actions)

    def solvable(self, states: Array) -> Array:
        """A move swaps two cells and takes the blank one step, so those two parities stay in step."""
        swaps = are_odd(self.home.astype(np.uint8)[states])
        return swaps == self._odd_steps[self.contexts(states)]

    def why_unsolvable(self, state: Array) -> str | None:
        if self.solvable(state[None])[0]:
            return None
        if self.typed_goal or self.convention not in GOALS:
            return "the tiles have the wrong parity for this goal"
        other = _with_home(self.rows, self.cols, self.values - 1 - int(self.home[0]))
        hint = f"; it is solvable for domain.goal={other.convention}"
        return "the tiles have the wrong parity" + (hint if other.solvable(state[None])[0] else "")

    def random_states(self, count: int, rng: np.random.Generator) -> Array:
        states = random_permutations(count, self.values, rng)
        swap_1_and_2 = np.array([0, 2, 1, *range(3, self.values)], np.uint8)
        return np.where(self.solvable(states)[:, None], states, swap_1_and_2[states])

    def ranking(self) -> Ranking:
        require_rankable(self.values, self.name, formula := f"{self.values}!/2")
        return _ranking(self)._replace(formula=formula)

    def pattern_ranking(self, pattern: tuple[int, ...]) -> Ranking:
        return placement_ranking(self.values, pattern)

    @property
    def pattern_items(self) -> Sequence[int]:
        return range(1, self.values)

    @property
    def partitions(self) -> dict[str, list[list[int]]]:
        return named_partitions(self.goal.reshape(self.rows, self.cols))

    def symmetry_to(self, identity: dict[str, Any]) -> Symmetry | None:
        """The board turned, with the tiles renumbered, if that takes the blank's home to the other's."""
        if (other := self._same_board(identity)) is None:
            return None
        view = homes.view_between(self.rows, self.cols, self.home[0], other.home[0])
        return view and renaming(self.goal, other.goal, view.cells)

    def approximation_to(self, identity: dict[str, Any]) -> Symmetry | None:
        """As if the goal's blank went on to the nearest cell that is placed like the other's home."""
        if (other := self._same_board(identity)) is None:
            return None
        places = np.stack(np.divmod(np.arange(self.values), self.cols))
        steps = abs(places - places[:, self.home[:1]]).sum(axis=0)
        ends = [(int(np.argmax(v.cells == other.home[0])), v) for v in homes.views(self.rows, self.cols)]
        end, view = min(ends, key=lambda pair: steps[pair[0]])
        goal = homes.slid(self.goal.reshape(self.rows, self.cols), end)
        return renaming(goal.ravel(), other.goal, view.cells)

    def input_structure(self) -> InputStructure:
        return input_structure(self.rows, self.cols, self.home)

    def contexts(self, states: Array) -> Array:
        return states.argmin(axis=1)

    def _same_board(self, identity: dict[str, Any]) -> "Tiles | None":
        home = homes.named_homes(self.values).get(str(identity.get("goal")))
        if home is None or identity != self.identity | {"goal": identity["goal"]}:
            return None
        return _with_home(self.rows, self.cols, home)


@cache
def _with_home(rows: int, cols: int, home: int) -> Tiles:
    return Tiles(rows, cols, homes.home_name(home, rows * cols))


@cache
def _rules(tiles: Tiles) -> Rules:
    cells, neighbours, distances = (
        tiles.values,
        tiles.neighbours,
        tiles.distances.T.astype(np.uint8, order="C"),
    )

    @hook
    def cost(data: Any, row: Array, action: int) -> int:
        return 1 if neighbours[row[cells], np.uintp(action)] != row[cells] else ILLEGAL

    @hook
    def apply(data: Any, row: Array, action: int) -> None:
        blank = row[cells]
        target = neighbours[blank, np.uintp(action)]
        row[blank] = row[target]
        row[target] = 0
        row[cells] = target

    @hook
    def manhattan(data: Any, row: Array) -> int:
        total = 0
        for cell in range(cells):
            total += distances[cell, row[cell]]
        return total

    @hook
    def find_blank(data: Any, row: Array) -> None:
        blank = np.uint8(0)
        for cell in range(cells):
            blank = np.uint8(blank + (np.uint8(cell) if row[cell] == 0 else np.uint8(0)))
        row[cells] = blank

    return Rules(
        cells=cells,
        bits=(cells - 1).bit_length(),
        action_count=fixed_count(4),
        cost=cost,
        apply=apply,
        is_goal=equals_hook(np.append(tiles.goal, tiles.home[0])),
        bound=manhattan,
        derived=1,
        derive=find_blank,
        inverse=(3, 2, 1, 0),
    )


@cache
def _ranking(tiles: Tiles) -> Ranking:
    """The code's last digit orders the last two tiles. Parity decides that, so the digit is left out."""
    cells, code = tiles.values, lehmer(tiles.values, tuple(range(tiles.values)))
    encode, decode, colour = code.encode, code.decode, np.add(*np.divmod(np.arange(cells), tiles.cols))
    at_goal = (are_odd(tiles.goal) + colour[tiles.home[0]]) % 2
    parity = (colour + at_goal) % 2  # (blank,): of the inversions of a solvable state
    per_blank = np.uint64(code.size // cells // 2)

    @hook
    def rank(data: Any, row: Array) -> int:
        number, inversions = encode(row)
        return number >> 1 if (inversions & 1) == parity[row[cells]] else -1

    @hook
    def unrank(data: Any, number: int, row: Array) -> None:
        swap = (decode(2 * number, row) & 1) != parity[np.uint64(number) // per_blank]
        for cell in range(cells):
            row[cell] = 2 * cells - 3 - row[cell] if swap & (row[cell] >= cells - 2) else row[cell]

    return Ranking(code.size // 2, rank, unrank)
