import math

import numpy as np
import pytest

from search.domain import NO_ACTION
from search.domains.graph import Graph
from search.domains.pancake import Pancake
from search.domains.tiles import MOVES, Tiles
from search.errors import InputError
from search.expansion import inspect, replay, scramble, successors, to_rows, walk
from tests.oracle import pancake_distances, slide, tile_distances

GRAPH = Graph([("S", "A", 4), ("S", "B", 0), ("S", "A", 2.5), ("A", "G", 1), ("G", "G", 1)], "G")
SPACES = {
    "tiles": (Tiles(2, 3), tile_distances(2, 3)),
    "blank_first": (Tiles(3, 2, "blank_first"), tile_distances(3, 2, "blank_first")),
    "pancakes": (Pancake(6), pancake_distances(6)),
}
each_space = pytest.mark.parametrize(("domain", "true"), SPACES.values(), ids=SPACES)


def children(domain, state):
    found = successors(domain, to_rows(domain, np.array([state])))
    assert (found.rows == to_rows(domain, found.rows[:, : domain.rules.cells])).all()  # derived cells too
    states = map(tuple, found.rows[:, : domain.rules.cells].tolist())
    return dict(zip(found.actions.tolist(), states, strict=True))


@each_space
def test_moves_are_the_oracles_and_their_inverses_undo_them(domain, true):
    for state in true:
        if isinstance(domain, Tiles):
            expected = {
                a: child for a, move in enumerate(MOVES) if (child := slide(state, domain.cols, move))
            }
        else:
            expected = {size - 2: state[:size][::-1] + state[size:] for size in range(2, 7)}
        assert children(domain, state) == expected
        assert all(children(domain, child)[domain.rules.inverse[a]] == state for a, child in expected.items())


@each_space
def test_the_goal_test_and_the_cheap_bound(domain, true):
    goals, bounds = inspect(domain, to_rows(domain, np.array(list(true))))
    distances = np.array(list(true.values()))
    assert (goals == (distances == 0)).all() and (bounds <= distances).all() and bounds.max() > 0


@each_space
def test_random_states_are_uniform_over_the_solvable_ones(domain, true):
    drawn = domain.random_states(200 * len(true), np.random.default_rng(0))
    states, counts = np.unique(drawn, axis=0, return_counts=True)
    assert set(map(tuple, states.tolist())) == set(true) and 130 < counts.min() <= counts.max() < 270
    assert all((domain.parse(domain.format(state)) == state).all() for state in states)


@each_space
def test_a_scramble_is_no_farther_than_its_length(domain, true):
    steps = np.arange(500) % 12
    distances = np.array([true[tuple(state)] for state in scramble(domain, steps, np.random.default_rng(0))])
    assert (distances <= steps).all() and (distances == steps)[steps <= 2].all()


def test_symmetries_keep_the_distance():
    puzzle, true = Tiles(3, 3), tile_distances(3, 3)
    for state in puzzle.random_states(300, np.random.default_rng(0)):
        assert true[tuple(puzzle.mirror(state))] == true[tuple(state)]
    turn, other = (
        Tiles(2, 3).symmetry_to(Tiles(2, 3, "blank_first").identity),
        tile_distances(2, 3, "blank_first"),
    )
    assert all(other[tuple(turn(np.array(state)))] == d for state, d in tile_distances(2, 3).items())
    assert Tiles(2, 3).symmetry_to(Tiles(3, 2).identity) is None


def test_the_wrong_parity_is_unsolvable_with_a_hint_at_the_other_goal():
    last, first = Tiles(4, 4), Tiles(4, 4, "blank_first")
    korf = last.parse("14 13 15 7 11 12 9 5 6 0 2 1 4 8 10 3")
    assert "blank_first" in last.why_unsolvable(korf) and first.why_unsolvable(korf) is None
    assert last.why_unsolvable(last.parse("1 2 3 4 5 6 7 8 9 10 11 12 13 15 14 0"))
    assert "domain.goal" not in Tiles(3, 3).why_unsolvable(np.array([2, 1, 3, 4, 5, 6, 7, 8, 0]))


def test_states_as_people_type_them():
    assert Tiles(2, 2).parse("[[1, 2],\n [3, 0]]").tolist() == [1, 2, 3, 0]
    assert Pancake(3).parse("3 1 2").tolist() == Pancake(3).parse("2,0,1").tolist() == [2, 0, 1]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Tiles(2, 2).parse("1 2 3"), "4 numbers, not 3"),
        (lambda: Tiles(2, 2).parse("1 2 2 0"), "3 is missing"),
        (lambda: Tiles(2, 2).parse("1 2 q 0"), "'q'"),
        (lambda: to_rows(Tiles(2, 2), np.array([[1, 2, 3, 4]])), "from 0 to 3"),
        (lambda: Tiles(1, 5), "1x5"),
        (lambda: Tiles(3, 3, "spiral"), "spiral"),
        (lambda: Pancake(1), "not 1"),
        (lambda: GRAPH.parse("Z"), "'Z'"),
        (lambda: Graph([("S", "A", 1)], "G"), "goal 'G'"),
        (lambda: Graph([("S", "G", -1)], "G"), "costs -1"),
        (lambda: Graph([("S", "G", math.nan)], "G"), "costs nan"),
    ],
)
def test_bad_input_names_its_cause(make, message):
    with pytest.raises(InputError, match=message):
        make()


def test_a_graph_forwards_and_backwards():
    start, number = GRAPH.parse("S"), GRAPH.numbers
    assert replay(GRAPH, start, [0, 0])[1].tolist() == [2.5, 1] and GRAPH.format_moves(start, [1, 0]) == "A G"
    assert set(children(GRAPH.backward(), GRAPH.goal).values()) == {(number["A"],), (number["G"],)}
    assert set(map(GRAPH.format, GRAPH.random_states(100, np.random.default_rng(0)))) == set("SAG")
    dead_end = to_rows(GRAPH, GRAPH.parse("B")[None])
    walk(GRAPH, dead_end, np.full(1, NO_ACTION, np.int32), np.array([3]), np.random.default_rng(0))
    assert GRAPH.format(dead_end[0]) == "B"


@pytest.mark.parametrize("actions", [[], [0], [2, 0], [3], [-1]])
def test_replay_refuses_what_is_no_solution(actions):
    with pytest.raises(ValueError, match="do not lead"):
        replay(GRAPH, GRAPH.parse("S"), actions)
