"""The symmetric travelling salesman problem, as a search that extends a path from the first city.

People number cities from 1, as TSPLIB does, and write a state as the path so far: `1`, or `1 5 3`.
"""

import copy
import hashlib
import math
from collections.abc import Sequence
from functools import cache

import numpy as np

from search.domain import Array, Domain, Ranking
from search.domains.permutations import parse_numbers
from search.domains.tsp.moves import ROOMS, Cities, tour_moves
from search.errors import InputError
from search.jit import Hook, hook

LONGEST_EDGE, LONGEST_TOUR = 2**28, 2**30
_RANDOM_SIDE = 1000


def require_cities(size: int) -> None:
    if not 2 <= size <= ROOMS[-1]:
        raise InputError(f"a tour has 2 to {ROOMS[-1]} cities, not {size}")


class Tours(Domain):
    """What one matrix of distances and all instances in the plane have in common."""

    unit_costs = False
    data: Cities

    def __init__(self, size: int, planar: bool) -> None:
        require_cities(size)
        self.size = self.branching = self.walk_length = size
        self.moves = tour_moves(next(room for room in ROOMS if size <= room), planar)
        self.rules = self.moves.rules
        self.goal = np.zeros(self.rules.cells, self.rules.dtype)

    def parse(self, text: str) -> Array:
        path = parse_numbers(text)
        inner = path[:-1] if len(path) == self.size + 1 and path[-1] == 1 else path
        if path[:1] != [1] or len(set(inner)) < len(inner) or not 1 <= min(path) <= max(path) <= self.size:
            raise InputError(
                f"a state is a path that starts at city 1, and has each of 1 to {self.size} once"
            )
        state = self.goal.copy()
        state[: self.size] = 1
        state[np.array(path[1:], int) - 1] = 0
        state[self.moves.room] = path[-1] - 1
        return state

    def format(self, state: Array) -> str:
        """The order of the cities between the first and the last is not kept."""
        here, entered = int(state[self.moves.room]), np.flatnonzero(state[: self.size] == 0).tolist()
        return " ".join(str(city + 1) for city in [0, *sorted(entered, key=here.__eq__)])

    def format_moves(self, start: Array, actions: Sequence[int]) -> str:
        """The cities after the start, so the last is 1."""
        return " ".join(str(action + 1) for action in actions)

    def require_valid(self, state: Array) -> None:
        if (self.parse(self.format(state)) != state).any():
            raise InputError(f"the array is not a state of {self.name}")


class Tsp(Tours):
    """One instance. `distances` is a symmetric matrix of whole numbers; its diagonal is not read."""

    def __init__(self, distances: Array) -> None:
        matrix = _checked(np.array(distances, np.float64))
        super().__init__(len(matrix), planar=False)
        self.values, self.data = self.size, Cities(self.size, matrix, int(matrix.max()))
        content = hashlib.sha256(matrix.tobytes()).hexdigest()
        self.identity = {"domain": "tsp", "size": self.size, "distances": content}
        self.name = f"tour {content[:8]} of {self.size} cities"
        self.start = self.parse("1")

    def backward(self) -> "Tsp":
        other = copy.copy(self)
        other.rules = self.moves.backward if self.rules is self.moves.rules else self.moves.rules
        return other

    def ranking(self) -> Ranking:
        size = self.size
        return Ranking(size << size - 1, *_numbering(self.moves.room), f"{size} x 2^{size - 1}")

    def random_states(self, count: int, rng: np.random.Generator) -> Array:
        """Tours that are partly travelled."""
        states, here = np.tile(self.start, (count, 1)), rng.integers(1, self.size, size=count)
        states[:, 1 : self.size] = rng.integers(2, size=(count, self.size - 1))
        states[np.arange(count), here], states[:, self.moves.room] = 0, here
        draws = rng.random(count) * ((self.size - 1) * 2.0 ** (self.size - 2) + 2)
        states[draws < 2], states[draws < 1] = self.start, self.goal
        return states


class PlanarTsp(Tours):
    """All instances of one size with whole coordinates, under TSPLIB's EUC_2D. A state holds its cities.

    It is written as x,y for each city, and then the path if that is more than `1`.
    """

    values = 2**16

    def __init__(self, size: int) -> None:
        super().__init__(size, planar=True)
        self.data = Cities(size, np.empty((0, 0), np.int32), math.ceil(self.values * math.sqrt(2)))
        self.identity, self.name = {"domain": "tsp", "size": size}, f"tours of {size} cities in the plane"
        self._places = slice(self.moves.room + 1, self.moves.room + 1 + 2 * size)

    def parse(self, text: str) -> Array:
        places, _, path = text.partition("|")
        numbers = parse_numbers(places)
        if len(numbers) != 2 * self.size or max(numbers) >= self.values:
            raise InputError(
                f"with domain.size={self.size}, a state is {self.size} pairs x,y from 0 to {self.values - 1}"
            )
        state = super().parse(path or "1")
        state[self._places] = numbers
        return state

    def format(self, state: Array) -> str:
        places = " ".join(f"{x},{y}" for x, y in state[self._places].reshape(-1, 2).tolist())
        return f"{places} | {super().format(state)}".removesuffix(" | 1")

    def random_states(self, count: int, rng: np.random.Generator) -> Array:
        """The starts of different instances, whose cities are uniform in a square."""
        states = np.tile(super().parse("1"), (count, 1))
        states[:, self._places] = rng.integers(_RANDOM_SIDE, size=(count, 2 * self.size))
        return states

    def backward(self) -> Domain:
        raise InputError(f"{self.name} have no one goal to search back from; give an instance as domain.file")

    def ranking(self) -> Ranking:
        return self.backward().ranking()


def _checked(matrix: Array) -> Array:
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise InputError(f"distances are a square matrix, not of the shape {matrix.shape}")
    require_cities(len(matrix))
    np.fill_diagonal(matrix, 0)
    for wrong, rule in (
        (~((matrix >= 0) & (matrix < LONGEST_EDGE)), f"distances are from 0 to {LONGEST_EDGE - 1:,}"),
        (matrix != np.rint(matrix), "distances are whole numbers, so scale and round them"),
        (matrix != matrix.T, "the way back differs, and only symmetric problems are solved"),
    ):
        for one, other in np.argwhere(wrong)[:1]:
            raise InputError(f"from city {one + 1} to {other + 1} is {matrix[one, other]:.15g}; {rule}")
    if matrix.max(axis=1).sum() >= LONGEST_TOUR:
        raise InputError(f"a tour could be {LONGEST_TOUR:,} long or more; scale the distances down")
    return matrix.astype(np.int32, order="C")


@cache
def _numbering(room: int) -> tuple[Hook, Hook]:
    """By the flags and the current city. The first city's flag follows from those: only the goal is 0."""

    @hook
    def rank(cities: Cities, row: Array) -> np.int64:
        flags = np.int64(0)
        for city in range(1, cities.size):
            flags |= np.int64(row[city]) << city - 1
        return flags * cities.size + np.int64(row[room])

    @hook
    def unrank(cities: Cities, number: int, row: Array) -> None:
        flags, row[room] = divmod(number, cities.size)
        row[0] = number > 0
        for city in range(1, room):
            row[city] = flags >> min(city - 1, 63) & 1

    return rank, unrank
