"""Sliding-tile puzzles. A state lists the tile on each cell, row by row, with 0 as the blank."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from search.domain import ILLEGAL, Array, Domain, Ranking, Rules, Symmetry, fixed_count
from search.domains.permutations import (
    MOST_CELLS,
    equals_hook,
    parse_numbers,
    random_permutations,
    require_permutation,
)
from search.domains.tiles.partitions import named_partitions
from search.errors import InputError
from search.jit import hook
from search.structures.permutation_group import are_odd
from search.structures.ranking import lehmer, placement_ranking, require_rankable

GOALS = ("blank_last", "blank_first")
MOVES = "ULRD"  # of the blank, in the order of Korf's node counts


class Tiles(Domain):
    """A row's one derived cell, row[cells], is the position of the blank."""

    implied_value = 0
    in_every_pattern = (0,)
    branching = len(MOVES)

    def __init__(self, rows: int, cols: int, goal: str = "blank_last") -> None:
        if min(rows, cols) < 2 or rows * cols > MOST_CELLS:
            raise InputError(f"a board is at least 2x2 and at most {MOST_CELLS} cells, not {rows}x{cols}")
        if goal not in GOALS:
            raise InputError(f"the goal of a tile puzzle is {' or '.join(GOALS)}, not {goal!r}")
        self.rows, self.cols, self.convention = rows, cols, goal
        self.values = cells = rows * cols
        self.name = f"{rows}x{cols} tiles ({goal})"
        self.identity = {"domain": "tiles", "rows": rows, "cols": cols, "goal": goal}
        self.goal = np.roll(np.arange(cells, dtype=np.uint8), -1 if goal == "blank_last" else 0)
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
        if rows == cols:
            transposed = col * cols + row
            self.mirror = Symmetry(transposed, self.goal[transposed[self.home]])
        self.rules = _rules(self)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Tiles) and self.name == other.name

    def __hash__(self) -> int:
        return hash(self.name)

    def parse(self, text: str) -> Array:
        numbers = parse_numbers(text)
        require_permutation(numbers, 0, self.values, self.name)
        return np.array(numbers, np.uint8)

    def format(self, state: Array) -> str:
        return " ".join(map(str, state.tolist()))

    def require_valid(self, state: Array) -> None:
        require_permutation(state.tolist(), 0, self.values, self.name)

    def format_moves(self, start: Array, actions: Sequence[int]) -> str:
        return "".join(MOVES[action] for action in actions)

    def solvable(self, states: Array) -> Array:
        """A move swaps two cells and takes the blank one step, so those two parities stay in step."""
        swaps = are_odd(self.home.astype(np.uint8)[states])
        return swaps == self._odd_steps[self.contexts(states)]

    def why_unsolvable(self, state: Array) -> str | None:
        if self.solvable(state[None])[0]:
            return None
        other = self._other_convention()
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
        """Half a turn of the board, with the tiles renumbered, exchanges the two goals."""
        if identity != self._other_convention().identity:
            return None
        numbers = np.arange(self.values)
        return Symmetry(numbers[::-1], -numbers % self.values)

    def contexts(self, states: Array) -> Array:
        return states.argmin(axis=1)

    def _other_convention(self) -> "Tiles":
        return Tiles(self.rows, self.cols, GOALS[1 - GOALS.index(self.convention)])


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
