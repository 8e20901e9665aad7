"""Tables that need no ranking: those of a projection, and exact distances of what is reachable."""

from collections import Counter
from contextlib import nullcontext

import numpy as np
import pytest

from heuristics.exact import distance_table, exact, layer_counts
from heuristics.pdb import pattern_database
from search.distances.dijkstra import node_bytes
from search.distances.forecasts import require_walks_meet
from search.domains.permutation_puzzle import PermutationPuzzle
from search.domains.puzzle import Puzzle
from search.domains.tiles import Tiles
from search.errors import InputError
from search.support.machine import MEGABYTE
from tests.heuristics.checks import as_arrays, assert_flags_hold
from tests.oracle import dijkstra, tile_distances

PEGS = tuple((a, b) for a in range(4) for b in range(4) if a != b)
SIDES = (-3, -1, 1, 3)


def top(state, peg):
    for disc in range(len(state)):
        if state[disc] == peg:
            return disc
    return len(state)


def may_lift(state, action):
    return top(state, PEGS[action][0]) < top(state, PEGS[action][1])


def lift(state, action):
    state[top(state, PEGS[action][0])] = PEGS[action][1]


def weight(state, action):
    return 1.5 + top(state, PEGS[action][0])


def take_away(state, keep):
    for disc in range(len(state)):
        if not keep[disc]:
            state[disc] = 4


def put_on_goal(state, keep):
    for disc in range(len(state)):
        if not keep[disc]:
            state[disc] = 3


def hanoi(discs, project=take_away, **keys):
    inverse = [PEGS.index((b, a)) for a, b in PEGS]
    return Puzzle(
        goal=[3] * discs, moves=12, inverse=inverse, apply=lift, legal=may_lift, project=project, **keys
    )


def hanoi_distances(weights):
    def neighbours(state):
        for disc, peg in enumerate(state):
            for other in {0, 1, 2, 3} - set(state[: disc + 1]) if peg not in state[:disc] else ():
                yield (*state[:disc], other, *state[disc + 1 :]), weights[disc]

    return dijkstra((3,) * len(weights), neighbours)


@pytest.mark.parametrize("cost", [None, weight])
def test_hanois_tables_are_the_distances_of_smaller_towers_and_add_up(cost):
    weights = [1.5 + disc if cost else 1 for disc in range(6)]
    puzzle = hanoi(6, cost=cost, patterns=[range(2), range(2, 6)])
    states, distances = as_arrays(hanoi_distances(weights))
    small, large = hanoi_distances(weights[:2]), hanoi_distances(weights[2:])
    parts = np.array([(small[tuple(state[:2])], large[tuple(state[2:])]) for state in states.tolist()])
    assert np.array_equal(pattern_database(puzzle)(states), parts.sum(axis=1))
    assert (parts.sum(axis=1) <= distances).all()
    if cost is None:
        assert np.array_equal(pattern_database(puzzle, additive=False)(states), parts.max(axis=1))
        assert np.array_equal(exact(puzzle)(states), distances)


def test_patterns_that_share_a_move_are_not_added():
    puzzle, overlapping = hanoi(6), [[0, 1, 2, 3], [2, 3, 4, 5]]
    assert_flags_hold(pattern_database(puzzle, overlapping), *as_arrays(hanoi_distances([1] * 6)))
    with pytest.raises(InputError, match=r"the move \d+ takes `.*` to `.*`, at cost 1, and counts in"):
        pattern_database(puzzle, overlapping, additive=True)


def test_an_unsound_projection_is_refused_with_a_counterexample():
    with pytest.raises(
        InputError, match=r"unsound for the pattern \[2, 3, 4, 5\].*must lead to.*no move does"
    ):
        pattern_database(hanoi(6, put_on_goal), [[2, 3, 4, 5]])


def blank(state):
    for cell in range(len(state)):
        if state[cell] == 0:
            return cell
    return 0


def may_slide(state, action):
    cell = blank(state) + SIDES[action]
    return 0 <= cell < 9 and (abs(SIDES[action]) == 3 or cell // 3 == blank(state) // 3)


def slide(state, action):
    cell = blank(state)
    state[cell], state[cell + SIDES[action]] = state[cell + SIDES[action]], 0


def sliding(state, action):
    return state[blank(state) + SIDES[action]]


def blur(state, keep):
    for cell in range(len(state)):
        if state[cell] and not keep[state[cell]]:
            state[cell] = 9


def test_a_mover_gives_sliding_tiles_the_built_in_additive_tables():
    keys = {"moves": 4, "inverse": [3, 2, 1, 0], "apply": slide, "legal": may_slide}
    puzzle = Puzzle(goal=[*range(1, 9), 0], project=blur, mover=sliding, **keys)
    states, distances = as_arrays(tile_distances(3, 3))
    summed = pattern_database(puzzle, [[1, 2, 3, 4], [5, 6, 7, 8]])
    assert_flags_hold(summed, states, distances)
    assert np.array_equal(summed(states), pattern_database(Tiles(3, 3), [[1, 2, 3, 4], [5, 6, 7, 8]])(states))


def permutation_distances(goal, generators):
    undoing = [np.argsort(move).tolist() for move in generators]
    return dijkstra(tuple(goal), lambda state: [(tuple(state[i] for i in move), 1) for move in undoing])


@pytest.mark.parametrize("goal", [range(20), [value // 2 for value in range(20)]])
def test_a_small_group_on_many_stickers(goal):
    turn, flip = np.roll(range(20), -1).tolist(), list(range(20))[::-1]
    puzzle = PermutationPuzzle(goal, {"turn": turn, "flip": flip})
    truth = permutation_distances(goal, puzzle.moves.values())
    assert layer_counts(puzzle) == sorted(Counter(truth.values()).items())
    listed = {tuple(s): d for batch in distance_table(puzzle).batches() for s, d in zip(*batch, strict=True)}
    assert listed == truth
    assert np.array_equal(exact(puzzle)(as_arrays(truth)[0]), as_arrays(truth)[1])
    assert exact(puzzle)(puzzle.goal[None, [2, 1, 0, *range(3, 20)]]) == np.inf


def test_a_large_group_is_refused_before_any_search():
    generators = {"turn": np.roll(range(40), 1), "swap": [1, 0, *range(2, 40)]}
    with pytest.raises(InputError, match=r"or more states.*give a depth limit"):
        layer_counts(PermutationPuzzle(range(40), generators))


def test_a_deep_space_is_refused_once_its_first_cells_show_its_size(monkeypatch):
    monkeypatch.setattr("search.distances.reachable._SOON_FOUND", 50)
    monkeypatch.setattr("search.distances.reachable.free_megabytes", lambda: 0.01)
    with pytest.raises(InputError, match="64 states before 3 of its cells have changed"):
        layer_counts(hanoi(6))
    monkeypatch.setattr("search.distances.reachable.free_megabytes", lambda: 0.02)
    assert sum(count for _, count in layer_counts(hanoi(6))) == 4**6


def test_walks_tell_a_space_that_fits_from_one_that_does_not(monkeypatch):
    for board in (Tiles(3, 3), Tiles(4, 4)):
        just_enough = 181_440 * node_bytes(board) / MEGABYTE
        monkeypatch.setattr("search.distances.forecasts.free_megabytes", lambda room=just_enough: room)
        with pytest.raises(InputError, match="more states than") if board.rows == 4 else nullcontext():
            require_walks_meet(board)


def test_a_table_counts_from_every_goal():
    class AnyPeg(Puzzle):
        goals = np.repeat(np.arange(4, dtype=np.uint8)[:, None], 6, axis=1)

    puzzle = hanoi(6)
    puzzle.__class__ = AnyPeg
    assert not pattern_database(puzzle, [range(2), range(2, 6)])(puzzle.goals).any()


def test_generators_without_inverses():
    generators = {"L": [1, 2, 3, 4, 0], "X": [1, 0, 2, 3, 4]}
    puzzle = PermutationPuzzle(range(5), generators, one_way=True)
    assert [count for _, count in layer_counts(puzzle)] == [1, 2, 3, 5, 8, 12, 15, 20, 22, 19, 11, 2]
    states, distances = as_arrays(permutation_distances(range(5), generators.values()))
    assert np.array_equal(exact(puzzle)(states), distances)
    assert_flags_hold(pattern_database(puzzle, [[0, 1], [2, 3]]), states, distances)


def test_the_tables_of_independent_parts_add_up():
    generators = {"a": [1, 2, 0, 3, 4, 5], "b": [1, 0, 2, 3, 4, 5], "c": [0, 1, 2, 4, 5, 3]}
    puzzle = PermutationPuzzle(range(6), generators)
    states, distances = as_arrays(permutation_distances(range(6), puzzle.moves.values()))
    assert np.array_equal(pattern_database(puzzle)(states), distances)
    with pytest.raises(InputError, match="the move a can carry pieces of both"):
        pattern_database(puzzle, [[0], [1]], additive=True)
