import numpy as np
import pytest

from heuristics.formulas import gap, gaschnig, linear_conflict, manhattan, misplaced, zero
from heuristics.maximum import maximum
from heuristics.pdb import pattern_database
from search.domains.pancake import Pancake
from search.domains.tiles import Tiles
from search.errors import InputError
from search.heuristic import Heuristic
from tests.heuristics.checks import as_arrays, assert_flags_hold, assert_updates_agree
from tests.oracle import dijkstra, pancake_distances, tile_distances

EIGHT, OBLONG = Tiles(3, 3), Tiles(2, 4, "blank_first")


@pytest.mark.parametrize(
    ("formula", "mean"),
    [(zero, 0), (misplaced, 7.11), (gaschnig, 8.05), (manhattan, 14), (linear_conflict, None)],
)
def test_over_the_whole_8_puzzle(formula, mean):
    heuristic, (states, distances) = formula(EIGHT), as_arrays(tile_distances(3, 3))
    assert heuristic.name == formula.__name__
    assert_flags_hold(heuristic, states, distances)
    assert mean is None or round(heuristic(states).mean(), 2) == mean


def test_linear_conflict_on_an_oblong_board():
    assert_flags_hold(linear_conflict(OBLONG), *as_arrays(tile_distances(2, 4, "blank_first")))


def test_gap_over_a_whole_space():
    assert_flags_hold(gap(Pancake(7)), *as_arrays(pancake_distances(7)))


@pytest.mark.parametrize(
    ("formula", "state", "value"),
    [
        (misplaced, "1 2 3 4 5 6 7 0 8", 1),
        (manhattan, "1 2 3 4 5 6 7 0 8", 1),
        (manhattan, "8 7 0 6 5 4 3 2 1", 20),
        (linear_conflict, "8 7 0 6 5 4 3 2 1", 26),
        (linear_conflict, "3 2 1 4 5 6 8 7 0", 6 + 4 + 2),
    ],
)
def test_known_values(formula, state, value):
    assert formula(EIGHT)(EIGHT.parse(state)[None]) == value


def test_gaschnig_is_the_distance_when_tiles_jump():
    def jumps(state):
        return [(tuple(tile if t == 0 else 0 if t == tile else t for t in state), 1) for tile in range(1, 8)]

    states, distances = as_arrays(dijkstra(tuple(range(8)), jumps))
    assert np.array_equal(gaschnig(OBLONG)(states), distances)


@pytest.mark.parametrize(
    ("formula", "domain"),
    [
        (misplaced, EIGHT),
        (manhattan, EIGHT),
        (gaschnig, EIGHT),
        (linear_conflict, EIGHT),
        (linear_conflict, OBLONG),
        (gap, Pancake(7)),
    ],
)
def test_updates_equal_estimates(formula, domain):
    assert_updates_agree(formula(domain))


def test_linear_conflict_on_lines_longer_than_a_word():
    def leavers(line, homes):
        longest = []  # of the rising subsequences that end at each tile of the line
        for i, tile in enumerate(tiles := [tile for tile in line if tile and tile in homes]):
            longest.append(1 + max((longest[j] for j in range(i) if tiles[j] < tile), default=0))
        return len(tiles) - max(longest, default=0)

    tiles = Tiles(2, 100)
    states, goal = tiles.random_states(30, np.random.default_rng(0)), tiles.goal.reshape(2, 100)
    expected = [
        tiles.distances[board.ravel(), range(200)].sum()
        + 2 * sum(map(leavers, [*board, *board.T], [*goal, *goal.T]))
        for board in states.reshape(-1, 2, 100)
    ]
    assert linear_conflict(tiles)(states).tolist() == expected


@pytest.mark.parametrize(
    ("formula", "domain"), [(manhattan, Pancake(7)), (gap, EIGHT), (linear_conflict, Pancake(7))]
)
def test_a_wrong_domain_is_refused(formula, domain):
    with pytest.raises(InputError, match=formula.__name__):
        formula(domain)


def test_a_maximum_of_compiled_parts_is_compiled():
    parts, states = [gaschnig(EIGHT), manhattan(EIGHT), zero(EIGHT)], as_arrays(tile_distances(3, 3))[0]
    heuristic = maximum(parts)
    assert heuristic.estimator is not None and heuristic.admissible and heuristic.consistent
    assert np.array_equal(heuristic(states), np.max([part(states) for part in parts], axis=0))


def test_a_maximum_of_parts_that_work_in_batches():
    stack = Pancake(7)
    parts = [pattern_database(stack, [[6, 5, 4]]), gap(stack), pattern_database(stack, [[0, 1, 2, 3]])]
    states = as_arrays(pancake_distances(7))[0]
    assert np.array_equal(maximum(parts)(states), np.max([part(states) for part in parts], axis=0))


def test_a_maximum_with_a_python_part():
    heuristic = maximum([manhattan(EIGHT), Heuristic("own", EIGHT, function=lambda s: np.full(len(s), 2.5))])
    assert not heuristic.admissible and not heuristic.consistent
    assert heuristic(np.array([EIGHT.goal, EIGHT.parse("8 7 0 6 5 4 3 2 1")])).tolist() == [2.5, 20]


def test_a_maximum_needs_parts_of_one_domain():
    with pytest.raises(InputError, match="at least one"):
        maximum([])
    with pytest.raises(InputError, match="was made for"):
        maximum([manhattan(EIGHT), manhattan(OBLONG)])
