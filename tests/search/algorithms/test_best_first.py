import math

import numpy as np
import pytest

from heuristics.formulas import manhattan
from search.algorithms.best_first import astar, dijkstra, focal, greedy
from search.domains.graph import Graph
from search.domains.tiles import Tiles
from search.errors import InputError
from search.heuristic import Heuristic
from search.result import Limits
from tests.oracle import tile_distances
from tests.search.problems import KINDS, chain, check, graph_heuristic, random_problems, typed_graph

PROBLEMS = list(random_problems(150, 60))
PUZZLE = Tiles(3, 3)
HARDEST = PUZZLE.parse("8 6 7 2 5 4 3 0 1")


def test_a_closed_node_is_reopened():
    graph, start = typed_graph("S>A 4, S>B 1, B>A 1, A>G 4")
    result = astar(graph, graph_heuristic(graph, {"B": 5}), start)
    assert (result.cost, result.reopened) == (6, 1)
    assert (result.expanded, result.generated, result.evaluated, result.stored) == (4, 5, 4, 4)


@pytest.mark.parametrize("batch_size", [1, 2, 100])
@pytest.mark.parametrize(("edges", "cost"), [("S>A 5, S>B 1, B>A 1, A>G 1", 3), ("S>G 10, S>A 1, A>G 1", 2)])
def test_neither_the_first_path_nor_the_first_goal_is_final(edges, cost, batch_size):
    graph, start = typed_graph(edges)
    result = astar(graph, graph_heuristic(graph, {}), start, batch_size=batch_size)
    assert result.cost == cost and result.proved_optimal


def test_the_problems_cover_the_hard_cases():
    results = [astar(p.graph, graph_heuristic(p.graph, p.admissible), p.start) for p in PROBLEMS]
    assert sum(result.reopened > 0 for result in results) > 20
    assert 10 < sum(result.status == "unsolvable" for result in results) < 75


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("batch_size", [1, 2, 7, 100])
@pytest.mark.parametrize("weight", [0, 0.5, 1, 1.3, 5])
def test_astar_keeps_within_its_weight(weight, batch_size, kind):
    for graph, start, optimum, admissible, _ in PROBLEMS:
        heuristic = graph_heuristic(graph, admissible, kind)
        check(astar(graph, heuristic, start, weight=weight, batch_size=batch_size), optimum, max(weight, 1))


def test_unit_costs_and_dijkstra_are_optimal():
    for graph, start, optimum, admissible, _ in random_problems(150, 200, unit=True):
        check(astar(graph, graph_heuristic(graph, admissible, "whole"), start), optimum)
        check(dijkstra(graph, start), optimum)
    for graph, start, optimum, *_ in PROBLEMS:
        check(dijkstra(graph, start), optimum)


def test_values_beyond_the_last_bucket():
    graph, start = chain(3000)
    values = {str(n): n if n % 7 == 0 else 0 for n in range(3000)}
    check(astar(graph, graph_heuristic(graph, values, "whole"), start), 3000)


@pytest.mark.parametrize("batch_size", [1, 5])
def test_searches_without_a_guarantee_are_complete_and_their_bounds_true(batch_size):
    for graph, start, optimum, admissible, wild in PROBLEMS:
        for heuristic in graph_heuristic(graph, admissible), graph_heuristic(graph, wild, admissible=False):
            check(astar(graph, heuristic, start, batch_size=batch_size), optimum, math.inf)
            result = greedy(graph, heuristic, start, batch_size=batch_size)
            check(result, optimum, math.inf)
            assert result.reopened == 0 and result.expanded <= result.stored


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("batch_size", [1, 3, 32])
@pytest.mark.parametrize("weight", [1, 1.1, 3])
def test_focal_proves_its_weight_under_a_terrible_guide(weight, batch_size, kind):
    for graph, start, optimum, admissible, wild in PROBLEMS:
        terrible = {node: math.inf if h > 70 else h for node, h in wild.items()}
        guide, bound = graph_heuristic(graph, terrible, kind, False), graph_heuristic(graph, admissible)
        check(focal(graph, guide, start, bound=bound, weight=weight, batch_size=batch_size), optimum, weight)


def test_a_good_guide_saves_focal_search_work():
    bound, true = manhattan(PUZZLE), tile_distances(3, 3)
    good, bad = (
        focal(PUZZLE, Heuristic("guide", PUZZLE, function=h), HARDEST, bound=bound, weight=1.5, batch_size=1)
        for h in (lambda s: [true[tuple(state)] for state in s.tolist()], lambda s: 1000 - 10 * bound(s))
    )
    check(good, 31, 1.5)
    check(bad, 31, 1.5)
    assert good.cost == 31 and 10 * good.expanded < bad.expanded


@pytest.mark.parametrize("nodes", [0, 1, 10, 40])
def test_the_lower_bound_is_true_when_a_limit_ends_the_search(nodes):
    options = {"limits": Limits(nodes=nodes), "batch_size": 2}
    for graph, start, optimum, admissible, wild in PROBLEMS:
        bound, guide = graph_heuristic(graph, admissible), graph_heuristic(graph, wild, "python", False)
        results = [focal(graph, guide, start, bound=bound, **options)]
        for heuristic in bound, guide, graph_heuristic(graph, admissible, "python"):
            results += [astar(graph, heuristic, start, weight=weight, **options) for weight in (1, 2)]
            results.append(greedy(graph, heuristic, start, **options))
        assert all(result.lower_bound <= optimum + 1e-9 for result in results)
        assert all(result.generated <= nodes + 2 * graph.branching for result in results)


def test_a_limit_keeps_the_best_solution_so_far():
    graph, start = typed_graph("S>G 10, S>A 1, A>G 1")
    result = dijkstra(graph, start, limits=Limits(nodes=1))
    assert (result.status, result.cost, result.lower_bound) == ("node_limit", 10, 1)


def test_the_eight_puzzle_is_solved_optimally():
    true, heuristic = tile_distances(3, 3), manhattan(PUZZLE)
    for state in [HARDEST, *PUZZLE.random_states(200, np.random.default_rng(0))]:
        check(astar(PUZZLE, heuristic, state), true[tuple(state)])
        check(astar(PUZZLE, heuristic, state, weight=2, batch_size=10), true[tuple(state)], 2)


def test_each_state_is_stored_and_evaluated_once():
    result = dijkstra(PUZZLE, HARDEST)
    assert (result.cost, result.stored, result.evaluated, result.reopened) == (31, 181_440, 181_440, 0)


@pytest.mark.parametrize("kind", ["whole", "real"])
def test_ties_go_to_the_greater_g(kind):
    cells = [(x, y) for x in range(9) for y in range(9)]
    graph = Graph([(f"{x}{y}", end, 1) for x, y in cells for end in (f"{x + 1}{y}", f"{x}{y + 1}")], "88")
    exact = {node: 99 if "9" in node else 16 - int(node[0]) - int(node[1]) for node in graph.nodes}
    assert astar(graph, graph_heuristic(graph, exact, kind), graph.parse("00")).expanded == 16


def test_bad_settings_are_refused():
    graph, start = typed_graph("S>G 1")
    zero = graph_heuristic(graph, {})
    for name, value in ("weight", -1), ("weight", math.nan), ("batch_size", 0), ("batch_size", 1.5):
        with pytest.raises(InputError, match=name):
            astar(graph, zero, start, **{name: value})
    with pytest.raises(InputError, match="weight"):
        focal(graph, zero, start, bound=zero, weight=0.9)
    with pytest.raises(InputError, match="admissible"):
        focal(graph, zero, start, bound=graph_heuristic(graph, {}, admissible=False))


def test_a_start_that_is_no_state_is_refused():
    puzzle = Tiles(3, 3)
    with pytest.raises(InputError, match="8 is missing"):
        astar(puzzle, manhattan(puzzle), np.array([1, 2, 3, 4, 5, 6, 7, 0, 0]))
