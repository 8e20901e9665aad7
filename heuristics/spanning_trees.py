"""Lower bounds on the rest of a tour, from minimum spanning trees.

The rest is a path from the current city, through all waiting ones, to the first. That is a spanning tree of
the waiting cities and one edge from each end, so the least such *1-tree* bounds it. Every path meets each
waiting city twice. A penalty on the edges at a city therefore changes all paths alike, but not all 1-trees,
and penalties that push the 1-tree towards a path raise the bound (Held and Karp, 1970).
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from search.compiler.intrinsics import choose
from search.domain import Array, Domain
from search.domains.tsp import LONGEST_EDGE, Tours
from search.domains.tsp.moves import Cities, TourMoves
from search.errors import InputError
from search.heuristic import Estimator, Heuristic
from search.jit import Hook, hook

# The parts of a memo, each with room for all cities. The first four are by city; Prim's algorithm permutes
# the others. Penalties and keys are in units of 1 / scale, so that the bound is exact in integers.
_BEST, _PENALTY, _EXCESS, _TREND, _CITY, _KEY, _LINK, _PARTS = range(8)
_FAR = 2**31 - 1
_MOST_TABLED = 127  # cities whose distances follow the parts; a depth-first search has many memos


class Ascent(NamedTuple):
    """The steps of the penalties fall geometrically. They are shares of the first 1-tree's mean edge."""

    rounds: int
    first_step: float
    last_step: float


class _Data(NamedTuple):
    cities: Cities
    scale: int
    afresh: Ascent
    inherited: Ascent  # from the parent's penalties


def mst(domain: Domain) -> Heuristic:
    """A minimum spanning tree of the waiting cities, and the cheapest edge into it from each end."""
    tours = _tours("mst", domain)
    data = _Data(tours.data, 1, *[Ascent(1, 1.0, 1.0)] * 2)
    return Heuristic("mst", domain, _estimator(tours.moves), data, admissible=True, consistent=True)


def held_karp(domain: Domain, rounds: int = 100) -> Heuristic:
    """The best of `rounds` 1-trees, with penalties by subgradient ascent. Admissible, but not consistent."""
    tours = _tours("held_karp", domain)
    if not 1 <= rounds <= 10_000:
        raise InputError(f"heuristic.rounds is from 1 to 10,000, not {rounds}")
    ascents = Ascent(rounds, 2.0, 0.01), Ascent(-(-rounds // 2), 0.5, 0.01)
    data = _Data(tours.data, LONGEST_EDGE // max(tours.data.longest, 1), *ascents)
    return Heuristic("held_karp", domain, _estimator(tours.moves), data, admissible=True)


def _tours(name: str, domain: Domain) -> Tours:
    if not isinstance(domain, Tours):
        raise InputError(f"heuristic {name} is for the tsp domain, not {domain.name}")
    return domain


@cache
def _estimator(moves: TourMoves) -> Estimator:
    room, distance, ascend = moves.room, moves.distance, _ascent_hook(moves)

    def estimate(data: _Data, row: Array, memo: Array) -> int:
        memo[:room] = 0
        return ascend(data, data.afresh, row, np.int64(row[room]), memo)

    def update(data: _Data, row: Array, action: int, h: int, memo: Array, child_memo: Array) -> int:
        for city in range(room):
            child_memo[city] = memo[city]
        inherited = np.int64(h) - distance(data.cities, row, np.int64(row[room]), action)
        return max(ascend(data, data.inherited, row, action, child_memo), inherited)

    return Estimator(hook(estimate), hook(update), memo_size=_PARTS * room + _tabled(moves) ** 2)


def _tabled(moves: TourMoves) -> int:
    """The side of the memo's table of distances, which spares each round its square roots."""
    return moves.room if moves.planar and moves.room <= _MOST_TABLED else 0


def _ascent_hook(moves: TourMoves) -> Hook:
    room, distance, one_tree, side = moves.room, moves.distance, _tree_hook(moves), _tabled(moves)

    @hook
    def ascend(data: _Data, ascent: Ascent, row: Array, here: int, memo: Array) -> int:
        """The bound from `here`, starting from the penalties at _BEST and leaving the best ones there."""
        count = 0
        for city in range(1, data.cities.size):
            memo[_CITY * room + count] = city
            memo[_PENALTY * room + city], memo[_TREND * room + city] = memo[_BEST * room + city], 0
            count += (row[city] != 0) & (city != here)
        if count == 0:
            return distance(data.cities, row, here, 0)
        for i in range(count if side else 0):
            for j in range(i):
                one, other = memo[_CITY * room + i], memo[_CITY * room + j]
                length = distance(data.cities, row, one, other)
                memo[np.uintp(_PARTS * room + one * side + other)] = length
                memo[np.uintp(_PARTS * room + other * side + one)] = length
        best, step, decay = -1, 0.0, (ascent.last_step / ascent.first_step) ** (1 / ascent.rounds)
        for turn in range(ascent.rounds):
            length, is_path = one_tree(data, row, here, count, memo), True
            step = step * decay if turn else ascent.first_step * max(length, data.scale) / (count + 1)
            for i in range(count):
                city = memo[_CITY * room + i]
                penalty, excess = memo[_PENALTY * room + city], memo[_EXCESS * room + city]
                if length > best:
                    memo[_BEST * room + city] = penalty
                push = step * (0.6 * excess + 0.4 * memo[_TREND * room + city])  # damps a zigzag
                memo[_PENALTY * room + city] = min(max(penalty + push, -LONGEST_EDGE), LONGEST_EDGE)
                memo[_TREND * room + city] = excess
                is_path &= excess == 0
            best = max(best, length)
            if is_path:
                break
        return -(-max(best, 0) // data.scale)

    return ascend


def _tree_hook(moves: TourMoves) -> Hook:
    room, distance, side = moves.room, moves.distance, _tabled(moves)

    @hook
    def one_tree(data: _Data, row: Array, here: int, count: int, memo: Array) -> int:
        """The least 1-tree, net of penalties. Leaves each waiting city's degree, less 2, at _EXCESS."""
        penalty, excess = memo[_PENALTY * room :], memo[_EXCESS * room :]
        city, key, link = memo[_CITY * room :], memo[_KEY * room :], memo[_LINK * room :]
        total = 0
        for i in range(count):
            key[i], excess[city[i]] = _FAR, -2
            total -= 2 * penalty[city[i]]
        for end in (here, 0):
            least, nearest = _FAR, 0
            for i in range(count):
                weight = distance(data.cities, row, end, city[i]) * data.scale + penalty[city[i]]
                least, nearest = (weight, city[i]) if weight < least else (least, nearest)
            total += least
            excess[nearest] += 1
        for last in range(count - 1, 0, -1):  # city[last] has just joined, and those before it have not
            joined, first = city[last], _FAR << 8  # the least key, with its place in the low byte
            own, lengths = penalty[joined], memo[_PARTS * room + joined * side :]
            for i in range(last):
                other = np.uintp(city[i])
                length = lengths[other] if side else distance(data.cities, row, joined, city[i])
                weight, held = length * data.scale + own + penalty[other], key[i]
                link[i] = choose(weight < held, joined, link[i])
                key[i] = weight = min(weight, held)
                first = min(first, weight << 8 | i)
            total, nearest = total + (first >> 8), first & 255
            excess[city[nearest]] += 1
            excess[link[nearest]] += 1
            city[nearest], city[last - 1] = city[last - 1], city[nearest]
            key[nearest], link[nearest] = key[last - 1], link[last - 1]
        return total

    return one_tree
