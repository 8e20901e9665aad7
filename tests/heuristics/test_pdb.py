import json

import numpy as np
import pytest

from heuristics.formulas import linear_conflict, manhattan
from heuristics.maximum import maximum
from heuristics.pdb import pattern_database
from heuristics.pdb.partitions import default_partition, patterns_of
from heuristics.tables import in_memory
from search.domains.graph import Graph
from search.domains.pancake import Pancake
from search.domains.tiles import GOALS, Tiles
from search.errors import InputError
from tests.heuristics.checks import as_arrays, assert_flags_hold, assert_updates_agree
from tests.oracle import dijkstra, pancake_distances, slide, tile_distances

EIGHT, OBLONG, FIFTEEN = Tiles(3, 3), Tiles(2, 4, "blank_first"), Tiles(4, 4)
HALVES = [[1, 2, 3, 4], [5, 6, 7, 8]]


def abstract(state, pattern):
    return tuple(tile if tile in pattern else -1 for tile in state)


def abstract_distances(tiles, pattern, other_cost):
    def moves(state):
        boards = filter(None, (slide(state, tiles.cols, letter) for letter in "UDLR"))
        return [(board, 1 if board[state.index(0)] > 0 else other_cost) for board in boards]

    return dijkstra(abstract(tiles.goal.tolist(), [0, *pattern]), moves)


@pytest.mark.parametrize(
    ("options", "mean"),
    [
        ({}, 19.13),
        ({"partition": HALVES, "keep_blank": False}, 18.51),
        ({"reflect": True}, None),
        ({"reflect": True, "keep_blank": False, "compress": 5}, None),
        ({"compress": 7}, None),
        ({"partition": [[1, 2, 3, 4], [4, 8]], "additive": False, "reflect": True}, None),
    ],
)
def test_over_the_whole_8_puzzle(options, mean):
    heuristic, (states, distances) = pattern_database(EIGHT, **options), as_arrays(tile_distances(3, 3))
    assert_flags_hold(heuristic, states, distances)
    assert mean is None or round(heuristic(states).mean(), 2) == mean


def test_dropping_the_blank_is_inconsistent():
    states = np.array([EIGHT.parse("5 2 0 1 4 3 7 8 6"), EIGHT.parse("5 2 3 1 4 0 7 8 6")])
    assert pattern_database(EIGHT, HALVES, keep_blank=False)(states).tolist() == [8, 5]


@pytest.mark.parametrize(
    ("tiles", "pattern", "additive", "keep_blank"),
    [
        (OBLONG, [1, 4, 6, 7], True, True),
        (OBLONG, [1, 4, 6, 7], True, False),
        (OBLONG, [1, 2, 3, 4, 5, 6, 7], True, True),
        (Tiles(6, 3), [2, 17], True, False),
        (Tiles(6, 3), [2, 17], False, True),
    ],
)
def test_a_table_holds_the_abstract_distances(tiles, pattern, additive, keep_blank):
    known, truth = [0, *pattern] if keep_blank else pattern, {}
    for state, distance in abstract_distances(tiles, pattern, 0 if additive else 1).items():
        truth.setdefault(abstract(state, known), distance)  # the nearest comes first
    states = tiles.random_states(5000, np.random.default_rng(0))
    heuristic = pattern_database(tiles, [pattern], additive=additive, keep_blank=keep_blank)
    assert heuristic(states).tolist() == [truth[abstract(state, known)] for state in states.tolist()]


def test_pancake_patterns_give_the_greatest_abstract_distance():
    patterns, (states, distances) = [[0, 1, 2, 3], [3, 5, 6]], as_arrays(pancake_distances(7))
    expected = []
    for pattern in patterns:
        truth = dijkstra(
            abstract(range(7), pattern), lambda s: [(s[:k][::-1] + s[k:], 1) for k in range(2, 8)]
        )
        expected.append([truth[abstract(state, pattern)] for state in states.tolist()])
    heuristic = pattern_database(Pancake(7), patterns, additive=False)
    assert np.array_equal(heuristic(states), np.max(expected, axis=0))
    assert_flags_hold(heuristic, states, distances)


def test_reflection_takes_the_greater_of_a_state_and_its_image():
    states, plain = as_arrays(tile_distances(3, 3))[0], pattern_database(EIGHT)
    images = np.array([0, 1, 4, 7, 2, 5, 8, 3, 6])[states.reshape(-1, 3, 3).transpose(0, 2, 1).reshape(-1, 9)]
    assert np.array_equal(
        pattern_database(EIGHT, reflect=True)(states), np.maximum(plain(states), plain(images))
    )


def test_compression_shrinks_tables_and_keeps_manhattan_distance():
    states, heuristic = as_arrays(tile_distances(3, 3))[0], pattern_database(EIGHT, compress=7)
    assert pattern_database(EIGHT).nbytes == 2 * 15_120 == 7 * heuristic.nbytes
    assert (manhattan(EIGHT)(states) <= heuristic(states)).all()


@pytest.mark.parametrize(
    "make",
    [
        lambda: pattern_database(FIFTEEN, "5-5-5"),
        lambda: pattern_database(OBLONG, [[1, 4, 6, 7]], keep_blank=False),
        lambda: pattern_database(EIGHT, [[1, 2, 6], [4, 8]], reflect=True, keep_blank=False, compress=3),
        lambda: maximum([pattern_database(EIGHT, keep_blank=False), linear_conflict(EIGHT)]),
    ],
)
def test_updates_equal_estimates(make):
    assert_updates_agree(make())


def test_both_goals_and_any_threads_give_the_same_values():
    other, states = Tiles(4, 4, "blank_first"), FIFTEEN.random_states(5000, np.random.default_rng(0))
    turned = (16 - states[:, ::-1]) % 16
    assert np.array_equal(
        pattern_database(FIFTEEN, "5-5-5")(states), pattern_database(other, "5-5-5", threads=2)(turned)
    )


@pytest.mark.parametrize("goal", GOALS)
def test_built_in_partitions_cover_every_tile_once(goal):
    named = [(Tiles(n, n, goal), name) for n, name in [(4, "5-5-5"), (4, "7-8"), (5, "6-6-6-6")]]
    boards = [Tiles(rows, cols, goal) for rows in range(2, 17) for cols in range(2, 32 // rows + 1)]
    for tiles, partition in named + [(tiles, default_partition(tiles)) for tiles in boards]:
        assert sorted(sum(patterns_of(tiles, partition, True), ())) == list(range(1, tiles.values))
    assert default_partition(Tiles(6, 6)) is None


def test_tables_come_from_the_source_and_differ_in_their_specs():
    kept = {}

    def source(spec, build):
        key = json.dumps(spec)
        kept[key] = kept.get(key) or (in_memory(spec, build)[0], 1.5)
        return kept[key]

    for options in [{}, {"reflect": True}, {"keep_blank": False}, {"compress": 7}]:
        assert pattern_database(EIGHT, source=source, **options).build_seconds == 3
    pattern_database(Tiles(3, 3, "blank_first"), source=source)
    assert len(kept) == 8


@pytest.mark.parametrize(
    ("domain", "options", "cause"),
    [
        (EIGHT, {"partition": [[1, 2], [2, 3]]}, "overlap in 2"),
        (EIGHT, {"partition": [[1, 1]]}, "twice"),
        (EIGHT, {"partition": [[0, 1]]}, "from 1 to 8, not 0"),
        (EIGHT, {"partition": [[1.0]]}, "not 1.0"),
        (EIGHT, {"partition": [1, 2]}, "lists such as"),
        (EIGHT, {"partition": [[]]}, "lists such as"),
        (EIGHT, {"partition": "7-8"}, "3x3 tiles .* is 4-4 or lists .*, not '7-8'"),
        (FIFTEEN, {"partition": "3-5"}, "6-6-3 or 5-5-5 or 7-8"),
        (EIGHT, {"compress": 0}, "compress"),
        (EIGHT, {"threads": 0}, "threads"),
        (EIGHT, {"additive": False, "keep_blank": False}, "only additive"),
        (OBLONG, {"reflect": True}, "no reflection"),
        (FIFTEEN, {"partition": [[15], list(range(1, 13))]}, "too large"),
        (Tiles(2, 128), {"partition": [[1, 2]], "keep_blank": False}, "too great for a byte"),
        (Tiles(6, 6), {}, "no default partition"),
        (Pancake(7), {"partition": [[0], [1]], "additive": True}, "additive=false"),
        (Pancake(7), {"partition": "4-4"}, "is lists such as"),
        (Pancake(7), {"keep_blank": True}, "for tile puzzles"),
        (Pancake(40), {"partition": [list(range(30))]}, "too large"),
        (Graph([("S", "G", 1)], "G"), {}, "no patterns"),
    ],
)
def test_bad_settings_are_refused(domain, options, cause):
    with pytest.raises(InputError, match=cause):
        pattern_database(domain, **options)


def test_a_table_too_large_for_memory_is_refused(monkeypatch):
    monkeypatch.setattr("heuristics.tables.free_megabytes", lambda: 1)
    with pytest.raises(InputError, match=r"518,918,400 entries.*needs .* 1\.0 MB is free"):
        pattern_database(Tiles(4, 4, "blank_first"), "7-8")
