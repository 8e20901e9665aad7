import numpy as np
import pytest

from heuristics.formulas import nilsson
from search.domains.tiles import GOALS, Tiles
from search.errors import InputError

CLOCKWISE = {0: 1, 1: 2, 2: 5, 5: 8, 8: 7, 7: 6, 6: 3, 3: 0}


def by_hand(state, goal):
    follower = {goal[cell]: goal[after] for cell, after in CLOCKWISE.items()}
    score = sum(
        2 for cell, after in CLOCKWISE.items() if state[cell] and follower.get(state[cell]) != state[after]
    )
    places = ((divmod(state.index(tile), 3), divmod(goal.index(tile), 3)) for tile in range(1, 9))
    return sum(abs(a - c) + abs(b - d) for (a, b), (c, d) in places) + 3 * (
        score + (state[4] not in (0, goal[4]))
    )


@pytest.mark.parametrize("goal", GOALS)
def test_the_sequence_score_is_zero_at_either_goal_and_claims_nothing(goal):
    puzzle = Tiles(3, 3, goal)
    h, states = nilsson(puzzle), puzzle.random_states(300, np.random.default_rng(0))
    assert h(states).tolist() == [by_hand(state, puzzle.goal.tolist()) for state in states.tolist()]
    assert h(puzzle.goal[None]) == 0 and not h.admissible and not h.consistent


def test_it_is_for_the_8_puzzle_alone():
    with pytest.raises(InputError, match="for the 8-puzzle"):
        nilsson(Tiles(2, 3))
