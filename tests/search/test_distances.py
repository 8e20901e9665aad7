import math

import numpy as np
import pytest

from search.distances.breadth_first import ranks, unranks
from search.distances.layers import fill_layers, unreached
from search.domains.pancake import Pancake
from search.structures.ranking import placement_ranking
from search.support.progress import silent


@pytest.mark.parametrize(
    ("cells", "values"), [(7, (5, 0, 3)), (16, (15, 1, 0)), (18, (17, 2, 9)), (256, (255, 0))]
)
def test_placements_are_numbered_in_lexicographic_order(cells, values):
    domain, ranking = Pancake(cells), placement_ranking(cells, values)
    numbers = np.arange(math.perm(cells, len(values)))
    states = unranks(domain, ranking, numbers)
    places = [tuple(map(state.index, values)) for state in states.tolist()]
    assert ranking.size == len(numbers) and places == sorted(set(places))
    assert np.array_equal(ranks(domain, ranking, states), numbers)


def test_eight_values_of_a_long_row_keep_their_places():
    values = (16, 3, 9, 0, 12, 1, 7, 15)
    domain, ranking = Pancake(17), placement_ranking(17, values)
    states = domain.random_states(1000, np.random.default_rng(0))
    numbers = ranks(domain, ranking, states)
    assert numbers.tolist() == [_lehmer_number(state, values) for state in states.tolist()]
    placed = np.isin(states, values)
    assert np.array_equal(unranks(domain, ranking, numbers), np.where(placed, states, 2))


def _lehmer_number(state, values):
    number = 0
    for value in values:
        number = number * len(state) + state.index(value)
        state.remove(value)
    return number


def test_numbers_go_beyond_32_bits():
    domain = Pancake(16)
    states = domain.random_states(1000, np.random.default_rng(0))
    numbers = ranks(domain, domain.ranking(), states)
    assert 2**40 < numbers.max() < math.factorial(16)
    assert np.array_equal(unranks(domain, domain.ranking(), numbers), states)


def test_a_table_widens_before_it_overflows():
    def along_a_chain(layer, first, last):
        if layer.depth < 600:
            layer.table[layer.depth + 1] = layer.depth + 1
        return layer.depth < 600

    table = fill_layers(602, 0, along_a_chain, threads=1, progress=silent)
    assert table.tolist() == [*range(601), unreached(table)]
