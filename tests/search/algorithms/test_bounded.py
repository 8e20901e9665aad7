"""The searches that hold few nodes: depth-first branch and bound, RBFS and SMA*."""

import math
import threading
import tracemalloc
from functools import partial
from itertools import pairwise

import numpy as np
import pytest

from heuristics.formulas import manhattan
from search.algorithms.depth_first import stack as depth_stack
from search.algorithms.dfbnb import dfbnb
from search.algorithms.rbfs import rbfs
from search.algorithms.sma_star import sma_star
from search.domains.tiles import Tiles
from search.errors import InputError
from search.heuristic import Heuristic
from search.result import Limits
from tests.oracle import tile_distances
from tests.search.problems import (
    KINDS,
    chain,
    check,
    graph_heuristic,
    lattice,
    random_problems,
    through_memos,
    typed_graph,
)

PROBLEMS = list(random_problems(200, 14))
PUZZLE = Tiles(3, 3)
HARDEST = [PUZZLE.parse("8 6 7 2 5 4 3 0 1"), PUZZLE.parse("6 4 7 8 5 0 3 2 1")]
SEARCHES = {"dfbnb": dfbnb, "rbfs": rbfs, "smastar": sma_star, "tight": partial(sma_star, nodes=32)}
each = pytest.mark.parametrize("search", SEARCHES.values(), ids=SEARCHES)


def cheapest_within(graph, start, states):
    """Bellman and Ford's cost of the best path of at most that many states."""
    edges = list(zip(graph.tails.tolist(), graph.data.heads.tolist(), graph.data.costs.tolist(), strict=True))
    costs = {int(start[0]): 0.0}
    for _ in range(states - 1):
        for head, cost in [(head, costs[tail] + step) for tail, head, step in edges if tail in costs]:
            costs[head] = min(cost, costs.get(head, math.inf))
    return costs.get(int(graph.goal[0]), math.inf)


@each
@pytest.mark.parametrize("kind", KINDS)
def test_optimal_on_graphs_with_free_cycles_and_no_solution(search, kind):
    for graph, start, optimum, admissible, wild in PROBLEMS:
        check(search(graph, graph_heuristic(graph, admissible, kind), start), optimum)
        check(search(graph, graph_heuristic(graph, wild, kind, False), start), optimum, math.inf)


@each
def test_the_8_puzzle(search):
    for state in HARDEST:
        check(search(PUZZLE, manhattan(PUZZLE), state), 31)
    for state in PUZZLE.random_states(30, np.random.default_rng(0)):
        check(search(PUZZLE, manhattan(PUZZLE), state), tile_distances(3, 3)[tuple(state)])


@each
def test_the_lower_bound_is_true_when_a_limit_ends_the_search(search):
    for graph, start, optimum, admissible, wild in PROBLEMS:
        for heuristic in graph_heuristic(graph, admissible), graph_heuristic(graph, wild, admissible=False):
            for nodes in 0, 5, 12, 30:
                result = search(graph, heuristic, start, limits=Limits(nodes=nodes))
                assert all(x.lower_bound <= optimum + 1e-9 for x in (result, *result.improvements))


@each
def test_limits_and_cancelling(search):
    solve = partial(search, PUZZLE, manhattan(PUZZLE), HARDEST[0])
    result = solve(limits=Limits(nodes=3000))
    assert result.status == "node_limit" and 3000 <= result.generated < 3004
    assert solve(limits=Limits(seconds=1e-9)).status == "time_limit"
    cancel, (graph, start) = threading.Event(), chain(1000)
    cancelling = Heuristic(
        "cancelling", graph, function=lambda x: (x[0, 0] != start[0] and cancel.set()) or 0 * x[:, 0]
    )
    assert search(graph, cancelling, start, limits=Limits(cancel=cancel)).status == "gave_up"


@each
@pytest.mark.parametrize("node", "SA")
def test_nan_is_an_error_and_only_an_admissible_infinity_is_a_proof(search, node):
    graph, start = typed_graph("S>A 2, A>G 1")
    with pytest.raises(InputError, match="NaN"):
        search(graph, graph_heuristic(graph, {node: math.nan}), start)
    assert (
        search(graph, graph_heuristic(graph, {node: math.inf}, admissible=False), start).status == "gave_up"
    )
    graph, start = typed_graph("S>A 2, G>A 1")
    assert search(graph, graph_heuristic(graph, {node: math.inf}), start).status == "unsolvable"


@each
def test_rounding_makes_no_search_circle(search):
    graph, start = lattice(6, lambda a, b: 0.1 if a[0] < b[0] else 0.7)
    check(search(graph, graph_heuristic(graph, {}), start, limits=Limits(nodes=10**7)), 4.8)


@pytest.mark.parametrize("search", [dfbnb, rbfs, sma_star])
def test_a_long_path_needs_memory(search):
    graph, start = chain(1000)
    heuristic = graph_heuristic(graph, {node: int(node) for node in graph.nodes})
    check(search(graph, heuristic, start), 1000)
    result = search(graph, heuristic, start, limits=Limits(memory_mb=0.05))
    assert (result.status, result.lower_bound) == ("memory_limit", 1000)


@pytest.mark.parametrize("kept", [True, False])
def test_each_option_has_its_own_memo(kept, monkeypatch):
    monkeypatch.setattr(depth_stack, "_MOST_KEPT", 100 * kept)
    heuristic = Heuristic("memo", PUZZLE, through_memos(manhattan(PUZZLE).estimator), admissible=True)
    result, plain = (rbfs(PUZZLE, each, HARDEST[0]) for each in (heuristic, manhattan(PUZZLE)))
    assert (result.actions, result.generated) == (plain.actions, plain.generated)
    assert result.evaluated == plain.evaluated + (0 if kept else plain.expanded)


def test_rbfs_expands_new_nodes_in_best_first_order():
    graph, start = typed_graph("S>A 1, S>B 2, A>C 2, B>D 2, C>E 2, D>F 2, E>G 9, F>G 1")
    met = []
    spy = Heuristic("spy", graph, function=lambda x: met.extend(map(graph.format, x)) or 0 * x[:, 0])
    assert rbfs(graph, spy, start).cost == 7
    assert "".join(dict.fromkeys(met)) == "SABCDEFG"


def test_dfbnb_improves_and_keeps_its_best_at_a_limit():
    whole = dfbnb(PUZZLE, manhattan(PUZZLE), HARDEST[0])
    costs = [each.cost for each in whole.improvements]
    assert costs[0] > 31 and all(a > b for a, b in pairwise(costs[:-1]))
    assert whole.improvements[-1][1:] == (31, 31)
    cut = dfbnb(PUZZLE, manhattan(PUZZLE), HARDEST[0], limits=Limits(nodes=whole.generated // 2))
    assert cut.status == "node_limit" and cut.lower_bound < 31 <= cut.cost == cut.improvements[-1].cost


def test_dfbnb_takes_the_best_child_first_and_evaluates_nothing_needless():
    graph, start = typed_graph("S>A 3, S>B 1, S>C 8, B>G 5, A>D 3, A>E 1, E>G 1, C>D 1, D>G 1")
    result = dfbnb(graph, graph_heuristic(graph, {}), start)
    assert [each[1:] for each in result.improvements] == [(6, 3), (5, 5)]
    assert (result.expanded, result.evaluated) == (4, 7)  # D, at g = 6, is never made, and C never expanded


@pytest.mark.parametrize("nodes", [1, 2, 3, 4, 5, 7, 10])
def test_smastar_finds_the_best_path_that_fits_and_claims_no_more(nodes):
    for graph, start, optimum, admissible, _ in [*PROBLEMS, *random_problems(40, 25, unit=True)]:
        result = sma_star(graph, graph_heuristic(graph, admissible), start, nodes=nodes)
        cost = math.inf if result.cost is None else result.cost
        assert cost == pytest.approx(cheapest_within(graph, start, nodes)) and result.stored <= nodes
        assert result.lower_bound <= optimum + 1e-9
        if result.status != "memory_limit":
            check(result, optimum)


def test_smastar_needs_room_for_the_path_and_no_more():
    result = sma_star(PUZZLE, manhattan(PUZZLE), HARDEST[0], nodes=31)
    assert (result.status, result.cost, result.lower_bound) == ("memory_limit", None, 31)
    with pytest.raises(InputError, match="nodes"):
        sma_star(PUZZLE, manhattan(PUZZLE), HARDEST[0], nodes=0)


@pytest.mark.parametrize(("across", "down"), [(2, 2), (0.1, 0.7)])
def test_smastar_with_room_expands_each_state_once(across, down):
    graph, start = lattice(20, lambda a, b: across if a[0] < b[0] else down)
    assert sma_star(graph, graph_heuristic(graph, {}), start).expanded == 21 * 21 - 1


def test_smastar_fills_the_memory_limit_and_keeps_to_it():
    heuristic = manhattan(PUZZLE)
    sma_star(PUZZLE, heuristic, HARDEST[0])  # compiles
    tracemalloc.start()
    result = sma_star(PUZZLE, heuristic, HARDEST[0], limits=Limits(memory_mb=0.5))
    peak = tracemalloc.get_traced_memory()[1] / 2**20
    tracemalloc.stop()
    assert result.cost == 31 and 0.45 < peak < 0.53
