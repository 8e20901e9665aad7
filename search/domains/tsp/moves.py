"""The moves of a travelling salesman: action c goes to city c. A tour starts and ends in city 0.

A row has a flag for each of `room` cities, set while the city is still to be entered, and then the current
city. Where cities differ between instances, their x and y follow. Sizes with the same room share kernels.
"""

import math
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from search.domain import ILLEGAL, Array, Rules
from search.jit import Hook, hook

ROOMS = (31, 63, 127, 255)


class Cities(NamedTuple):
    size: int
    distances: Array  # (size, size) int32, or empty where the row holds coordinates
    longest: int  # no distance is greater


class TourMoves(NamedTuple):
    room: int
    planar: bool  # the row holds coordinates
    distance: Hook  # (cities, row, one city, another) -> int
    rules: Rules
    backward: Rules


@cache
def tour_moves(room: int, planar: bool) -> TourMoves:
    @hook
    def distance(cities: Cities, row: Array, one: Any, other: Any) -> Any:
        if not planar:
            return np.int64(cities.distances[np.uintp(one), np.uintp(other)])
        dx = np.int64(row[np.uintp(room + 1 + 2 * one)]) - np.int64(row[np.uintp(room + 1 + 2 * other)])
        dy = np.int64(row[np.uintp(room + 2 + 2 * one)]) - np.int64(row[np.uintp(room + 2 + 2 * other)])
        return np.int64(math.sqrt(dx * dx + dy * dy) + 0.5)

    @hook
    def waiting(row: Array) -> Any:
        total = np.int64(0)
        for city in range(room):
            total += np.int64(row[city])
        return total

    @hook
    def cost(cities: Cities, row: Array, city: int) -> int:
        legal = row[city] != 0 and (city > 0 or waiting(row) == 1)
        return distance(cities, row, np.int64(row[room]), city) if legal else ILLEGAL

    @hook
    def enter(cities: Cities, row: Array, city: int) -> None:
        row[city], row[room] = 0, city

    @hook
    def cost_back(cities: Cities, row: Array, city: int) -> int:
        """Of having come from `city`."""
        here = np.int64(row[room])
        legal = row[city] == 0 if city else waiting(row) == cities.size - 1
        return distance(cities, row, city, here) if legal and city != here else ILLEGAL

    @hook
    def leave(cities: Cities, row: Array, city: int) -> None:
        row[row[room]] = 1
        row[room] = city

    @hook
    def cheapest_entries(cities: Cities, row: Array) -> int:
        """Each waiting city is entered from another of them, or from the current one."""
        total, here, longest = 0, np.int64(row[room]), np.int32(cities.longest)
        for city in range(cities.size):
            if row[city]:
                least = np.int32(distance(cities, row, city, here)) if city != here else longest
                for other in range(1, cities.size):  # with no branch, so that it is vectorised
                    length = np.int32(distance(cities, row, city, other))
                    is_source = (row[np.uintp(other)] != 0) & (np.int32(other) != np.int32(city))
                    least = min(least, length if is_source else longest)
                total += int(np.int64(least))
        return total

    cells, bits = (3 * room + 1, 16) if planar else (room + 1, 8)
    rules = Rules(cells, bits, _action_count, cost, enter, _is_home, cheapest_entries)
    return TourMoves(
        room, planar, distance, rules, Rules(cells, bits, _action_count, cost_back, leave, _is_home)
    )


@hook
def _action_count(cities: Cities, row: Array) -> int:
    return cities.size


@hook
def _is_home(cities: Cities, row: Array) -> bool:
    return row[0] == 0
