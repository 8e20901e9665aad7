from functools import cache
from itertools import combinations

import numpy as np
import pytest

from heuristics.exact import distance_table
from heuristics.spanning_trees import held_karp, mst
from search.algorithms.dfbnb import dfbnb
from search.domains.tsp import PlanarTsp, Tsp
from search.errors import InputError
from search.expansion import inspect, successors, to_rows


def random_matrix(size, seed, longest=50):
    """With no triangle inequality, and some distances of 0."""
    upper = np.triu(np.random.default_rng(seed).integers(-longest // 10, longest, (size, size)).clip(0), 1)
    return upper + upper.T


def costs_to_go(matrix):
    """{path so far, as text: the cost of the best way on}, by recursion over the waiting cities."""
    cities = frozenset(range(1, len(matrix)))

    @cache
    def rest(here, waiting):
        return min((matrix[here, c] + rest(c, waiting - {c}) for c in waiting), default=matrix[here, 0])

    true = {(0,): rest(0, cities), (0, *sorted(cities), 0): 0}
    for seen in (some for count in cities for some in combinations(sorted(cities), count)):
        true |= {(0, *(c for c in seen if c != here), here): rest(here, cities - {*seen}) for here in seen}
    return {" ".join(str(city + 1) for city in path): cost for path, cost in true.items()}


@pytest.mark.parametrize(("size", "longest"), [(2, 50), (3, 50), (7, 3), (8, 50), (7, 2**27)])
def test_the_bounds_hold_on_every_state(size, longest):
    for seed in range(4):
        matrix = random_matrix(size, seed, longest)
        tsp, true = Tsp(matrix), costs_to_go(matrix)
        states, distances = np.array([tsp.parse(path) for path in true]), np.array(list(true.values()))
        rows = to_rows(tsp, states)
        (goals, cheap), tree, raised = inspect(tsp, rows), mst(tsp)(states), held_karp(tsp)(states)
        assert goals.sum() == 1 and (cheap <= distances).all()
        assert (
            (tree <= raised).all() and (raised <= distances).all() and raised.sum() >= 0.97 * distances.sum()
        )
        found = successors(tsp, rows)
        parents = np.repeat(np.arange(len(rows)), np.diff(found.first))
        assert (tree[parents] <= found.costs + mst(tsp).of_rows(found.rows)).all()
        assert (cheap[parents] <= found.costs + inspect(tsp, found.rows)[1]).all()


def test_exact_distances_and_random_states_cover_the_same_states():
    matrix = random_matrix(6, 0)
    tsp, true = Tsp(matrix), costs_to_go(matrix)
    [(states, distances)] = distance_table(tsp).batches()
    assert dict(zip(map(tsp.format, states), distances, strict=True)) == true
    assert set(map(tsp.format, tsp.random_states(2000, np.random.default_rng(0)))) == set(true)


def test_inherited_penalties_keep_branch_and_bound_optimal():
    for seed in range(30):
        tsp = Tsp(matrix := random_matrix(9, seed))
        optimum = costs_to_go(matrix)["1"]
        for heuristic in mst(tsp), held_karp(tsp), held_karp(tsp, rounds=3):
            assert dfbnb(tsp, heuristic, tsp.start).cost == optimum


def test_an_instance_in_the_state_is_bounded_like_its_matrix():
    plane = PlanarTsp(12)
    states = plane.random_states(10, np.random.default_rng(0))
    assert len({plane.format(state) for state in states}) == 10
    for text in map(plane.format, states):
        places = np.array([city.split(",") for city in text.split()], int)
        tsp = Tsp(np.rint(np.linalg.norm(places[:, None] - places, axis=2)))
        assert plane.format(state := plane.parse(f"{text} | 1 7 3")) == f"{text} | 1 7 3"
        assert held_karp(plane)(state[None]) == held_karp(tsp)(tsp.parse("1 7 3")[None])


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Tsp([[0, 1], [2, 0]]), "only symmetric"),
        (lambda: Tsp([[0, 1.5], [1.5, 0]]), "whole numbers"),
        (lambda: Tsp([[0, -1], [-1, 0]]), "from city 1 to 2 is -1"),
        (lambda: Tsp(np.full((9, 9), 2**27)), "scale the distances down"),
        (lambda: PlanarTsp(256), "2 to 255 cities"),
        (lambda: PlanarTsp(2).parse("0,0 1"), "2 pairs"),
        (lambda: Tsp(np.ones((3, 3))).parse("1 2 1"), "each of 1 to 3 once"),
        (lambda: Tsp(np.ones((3, 3))).parse("2"), "starts at city 1"),
    ],
)
def test_bad_input_names_its_cause(make, message):
    with pytest.raises(InputError, match=message):
        make()
