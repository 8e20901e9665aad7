import math
from dataclasses import replace

import numpy as np
import pytest

from heuristics.formulas import manhattan
from heuristics.learned import learned
from search.algorithms import ida_star as ida_module
from search.algorithms.depth_first import guide as guide_module
from search.algorithms.ida_star import ida_star
from search.domains.tiles import Tiles
from search.errors import InputError
from search.result import Limits
from tests.oracle import tile_distances
from tests.search.problems import check, graph_heuristic, random_problems, typed_graph

PUZZLE = Tiles(3, 3)
HARDEST = PUZZLE.parse("8 6 7 2 5 4 3 0 1")


@pytest.fixture
def narrow(monkeypatch):
    """A guide that often misses the optimum, and threads from the first iteration."""
    monkeypatch.setattr(guide_module, "_FIRST_BATCH", 1)
    monkeypatch.setattr(ida_module, "_LARGE", 0)


@pytest.mark.parametrize("unit", [False, True])
def test_it_is_optimal_under_good_bad_and_failing_guides(narrow, unit):
    for graph, start, optimum, admissible, wild in random_problems(120, 14, unit):
        bound = graph_heuristic(graph, admissible)
        for values in admissible, wild, dict.fromkeys(wild, math.inf):
            guide = graph_heuristic(graph, values, admissible=False)
            check(ida_star(graph, bound, start, guide=guide), optimum)
            cut = ida_star(graph, bound, start, guide=guide, limits=Limits(nodes=12))
            assert cut.lower_bound <= optimum + 1e-9


def test_it_improves_a_solution_that_it_leapt_to_refute(narrow):
    true, bound, improved = tile_distances(3, 3), manhattan(PUZZLE), 0
    for start in PUZZLE.random_states(60, np.random.default_rng(0)):
        one, two = (ida_star(PUZZLE, bound, start, guide=learned(PUZZLE), threads=n) for n in (1, 2))
        check(one, true[tuple(start)])
        assert two.actions == one.actions and two.proved_optimal
        improved += any(iteration.bound > one.cost for iteration in one.iterations)
    assert improved


def test_a_good_guide_saves_the_last_iteration_and_one_more_and_its_nodes_count():
    result = ida_star(PUZZLE, manhattan(PUZZLE), HARDEST, prune="parent", guide=learned(PUZZLE))
    check(result, 31)
    assert result.iterations == [(21, 5), (23, 64), (25, 383), (30, 17903)]
    assert 0 < result.generated - sum(iteration.generated for iteration in result.iterations) < 10_000


def test_a_guide_that_finds_nothing_costs_little():
    bound = manhattan(PUZZLE)
    away = replace(bound, estimator=None, function=lambda states: 99 - 4 * bound(states), admissible=False)
    plain, guided = (ida_star(PUZZLE, bound, HARDEST, guide=guide) for guide in (None, away))
    assert (guided.actions, guided.iterations) == (plain.actions, plain.iterations)
    assert 2**14 <= guided.generated - plain.generated < 2**14 + 4 * 128


def test_a_limit_counts_the_guides_nodes_and_keeps_its_solution():
    result = ida_star(PUZZLE, manhattan(PUZZLE), HARDEST, guide=learned(PUZZLE), limits=Limits(nodes=12_000))
    assert (result.status, result.cost) == ("node_limit", 31)
    assert 21 < result.lower_bound < 31 and result.generated < 12_100


def test_a_guide_of_another_domain_is_refused():
    graph, start = typed_graph("S>G 1")
    with pytest.raises(InputError, match="was made for"):
        ida_star(graph, graph_heuristic(graph, {}), start, guide=manhattan(PUZZLE))
