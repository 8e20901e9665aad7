"""The functions that take rows, when a user's code gives them states."""

import numpy as np
import pytest

from heuristics.formulas import manhattan
from search.domain import NO_ACTION
from search.domains.tiles import Tiles
from search.errors import InputError
from search.expansion import inspect, successors, to_rows, walk

PUZZLE = Tiles(3, 3)
STATES = np.array([[8, 6, 7, 2, 5, 4, 3, 0, 1], [1, 2, 3, 4, 5, 6, 7, 8, 0]])
ROWS = to_rows(PUZZLE, STATES)


@pytest.mark.parametrize(
    "given", [STATES, STATES.astype(np.uint8), ROWS, ROWS.astype(np.int64), np.asfortranarray(ROWS)]
)
def test_states_and_rows_of_any_layout_give_the_same(given):
    children = successors(PUZZLE, given)
    assert children.first.tolist() == [0, 3, 5]
    assert {"".join(map(str, row[:9])) for row in children.rows} == {
        *("867204351", "867254031", "867254310"),
        *("123450786", "123456708"),
    }
    goals, bounds = inspect(PUZZLE, given)
    assert goals.tolist() == [False, True]
    assert bounds.tolist() == manhattan(PUZZLE).of_rows(given).tolist() == [21, 0]


def test_states_cannot_be_walked_in_place():
    with pytest.raises(InputError, match="to_rows"):
        walk(PUZZLE, STATES, np.full(2, NO_ACTION, np.int32), np.ones(2), np.random.default_rng(0))
