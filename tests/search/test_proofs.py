"""A claim that a found solution refutes is an error, in every search."""

import dataclasses
import gc
import math
import tracemalloc
import weakref

import numpy as np
import pytest

from heuristics.exact import layer_counts
from heuristics.formulas import manhattan
from search.algorithms.best_first import astar, focal, greedy, qstar
from search.algorithms.ida_star import ida_star
from search.algorithms.proofs import verified
from search.algorithms.run import Run
from search.checking.table_checks import spot_check_heuristic
from search.domains.tiles import Tiles
from search.errors import InputError
from search.heuristic import Estimator, Heuristic
from search.jit import hook
from search.result import NO_LIMITS, Result, Status
from tests.search.problems import chain, graph_heuristic, random_problems, typed_graph
from tests.search.test_rounding import SEARCHES, each

LINE = "S>A 2, A>B 3, B>G 4"


@each
@pytest.mark.parametrize(("node", "h", "cost"), [("S", 10, 9), ("B", 4.5, 4)])
def test_an_overestimate_anywhere_on_the_path_is_named(search, node, h, cost):
    graph, start = typed_graph(LINE)
    with pytest.raises(InputError, match=f"it is {h} for `{node}`, which reaches the goal at cost {cost}"):
        search(graph, graph_heuristic(graph, {node: h}), start)
    assert search(graph, graph_heuristic(graph, {node: h}, admissible=False), start).cost == 9


def test_so_is_one_of_a_focal_bound_or_of_action_values():
    graph, start = typed_graph(LINE)
    zero = graph_heuristic(graph, {})
    with pytest.raises(InputError, match="it is 8 for `A`"):
        focal(graph, zero, start, bound=graph_heuristic(graph, {"A": 8}))
    with pytest.raises(InputError, match=r"action value .* it is 5 for `B`"):
        qstar(
            graph, dataclasses.replace(zero, action_values=lambda rows: np.full((len(rows), 1), 5.0)), start
        )


@hook
def nothing(data, row, memo):
    return 0


@hook
def wrong_at_b(data, row, action, h, memo, child_memo):
    return 5 if row[0] == 0 else 0  # nodes are numbered by name, so this is the move from A


def test_so_is_one_that_only_update_makes():
    graph, start = typed_graph(LINE)
    heuristic = Heuristic("mine", graph, Estimator(nothing, wrong_at_b), admissible=True)
    with pytest.raises(InputError, match="it is 5 for `B`"):
        ida_star(graph, heuristic, start)


def test_what_a_users_search_claims_is_checked():
    graph, start = typed_graph(LINE)
    zero, moves = graph_heuristic(graph, {}), (0, 0, 0)

    def run(heuristic=zero):
        return Run(graph, heuristic, start, NO_LIMITS)

    def relaxed():
        (early := run()).improved(12, 11)
        return early.result(Status.SOLVED, moves)

    def changed():
        result = run().result(Status.SOLVED, moves)
        result.lower_bound = 10
        return result

    for search, cause in (
        (lambda: run().result(Status.SOLVED, moves, 10), "lower bound of 10 for `S`"),
        (lambda: run().result(Status.UNSOLVABLE, moves), "lower bound of inf"),
        (
            lambda: run(graph_heuristic(graph, {"A": math.inf})).result(Status.SOLVED, moves),
            "infinite for `A`",
        ),
        (relaxed, "lower bound of 11"),
        (changed, "lower bound of 10"),
        (lambda: Result(status=Status.SOLVED, actions=moves, cost=9, lower_bound=10), "lower bound of 10"),
        (lambda: Result(status=Status.SOLVED, actions=moves, cost=3, lower_bound=3), "at cost 9"),
        (lambda: Result(status=Status.SOLVED, actions=(0,), cost=2), "do not lead"),
        (lambda: Result(status=Status.SOLVED, cost=2), "without its actions"),
    ):
        with pytest.raises(InputError, match=cause):
            verified(lambda start, limits, search=search: search(), graph, zero)(start, NO_LIMITS)
    assert run().result(Status.SOLVED, moves, frontier=10).proved_optimal


def test_an_overestimate_that_no_solution_would_show():
    graph, start = typed_graph("S>G 9, S>A 1, A>G 1")
    wrong = graph_heuristic(graph, {"A": 20})
    assert astar(graph, wrong, start).cost == 9
    with pytest.raises(InputError, match="it is 20 for `A`, which reaches the goal at cost 1"):
        spot_check_heuristic(wrong)
    spot_check_heuristic(graph_heuristic(graph, {"A": 1}))


def test_huge_whole_costs_are_exact_or_refused():
    graph, start = typed_graph(f"S>G {10**15 + 3}, S>A {10**15}, A>G 1, S>B 1e200")
    zero = graph_heuristic(graph, {})
    first = greedy(graph, zero, start)
    assert first.cost == 10**15 + 3 and not first.proved_optimal
    assert astar(graph, zero, start).cost == 10**15 + 1
    with pytest.raises(InputError, match="not admissible"):
        astar(graph, graph_heuristic(graph, {"S": 10**15 + 2}), start)
    graph, start = typed_graph(f"S>G {2**53 + 2}, S>A {2**53}, A>G 1")
    with pytest.raises(InputError, match=r"2\^53"):
        astar(graph, graph_heuristic(graph, {}), start)
    with pytest.raises(InputError, match=r"2\^53"):
        layer_counts(graph)


def test_the_rounding_of_a_long_sum_refutes_nothing():
    graph, start = typed_graph(
        ", ".join(["S>1 0.1", *(f"{n}>{n + 1} 0.1" for n in range(1, 60000)), "60000>G 0.1"])
    )
    exact = graph_heuristic(graph, {str(n): (60001 - n) / 10 for n in range(1, 60001)})
    assert astar(graph, exact, start).cost == pytest.approx(6000.1)


@each
def test_a_search_owes_nothing_to_the_one_before(search):
    for graph, _, _, values, _ in random_problems(6, 12):
        shared = graph_heuristic(graph, values)
        for start in map(graph.parse, graph.nodes):
            again, afresh = (search(graph, h, start) for h in (shared, graph_heuristic(graph, values)))
            for name in ("status", "actions", "lower_bound", "expanded", "generated", "stored"):
                assert getattr(again, name) == getattr(afresh, name)


def test_kept_arrays_do_not_keep_a_heuristic():
    graph, start = chain(3)
    heuristic = graph_heuristic(graph, {})
    for search in SEARCHES.values():
        search(graph, heuristic, start)
    table = weakref.ref(heuristic.data[0])
    del heuristic
    gc.collect()
    assert table() is None


@pytest.mark.parametrize("search", [astar, ida_star])
def test_an_easy_instance_allocates_next_to_nothing(search):
    """Or its seconds would measure the set-up, and not the search."""
    domain = Tiles(3, 3)
    heuristic, start = manhattan(domain), domain.parse("1 2 3 4 5 6 0 7 8")
    search(domain, heuristic, start)
    tracemalloc.start()
    try:
        assert search(domain, heuristic, start).cost == 2
        assert tracemalloc.get_traced_memory()[1] < 20_000
    finally:
        tracemalloc.stop()
