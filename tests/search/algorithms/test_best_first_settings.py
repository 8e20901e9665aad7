"""Q*, anytime search, the order of expansion, and rounding."""

import dataclasses
import math
from itertools import pairwise, product

import numpy as np
import pytest

from heuristics.formulas import manhattan
from search.algorithms.best_first import anytime, astar, dijkstra, greedy, qstar
from search.domains.graph import Graph
from search.domains.pancake import Pancake
from search.domains.tiles import Tiles
from search.errors import InputError
from search.expansion import inspect, successors, to_rows
from search.heuristic import Heuristic
from search.result import Limits
from tests import oracle
from tests.search.problems import KINDS, check, graph_heuristic, random_problems, typed_graph

PROBLEMS = list(random_problems(100, 60))
PUZZLE = Tiles(3, 3)
HARDEST = PUZZLE.parse("8 6 7 2 5 4 3 0 1")
TRACE = Limits(trace=True)


def looking_ahead(heuristic):
    """With the action values that its children's estimates give, and NaN for illegal actions."""

    def action_values(rows):
        children = successors(heuristic.domain, rows)
        values = np.full((len(rows), heuristic.domain.branching), np.nan)
        parents = np.repeat(np.arange(len(rows)), np.diff(children.first))
        values[parents, children.actions] = children.costs + heuristic.of_rows(children.rows)
        return values

    return dataclasses.replace(heuristic, action_values=action_values)


@pytest.mark.parametrize("batch_size", [1, 3, 100])
@pytest.mark.parametrize("weight", [0, 1, 1.5])
def test_qstar_keeps_within_its_weight_and_its_bound_is_true(weight, batch_size):
    options = {"weight": weight, "batch_size": batch_size}
    for graph, start, optimum, admissible, wild in PROBLEMS:
        sound = looking_ahead(graph_heuristic(graph, admissible, "python"))
        unsound = looking_ahead(graph_heuristic(graph, wild, "python", admissible=False))
        check(qstar(graph, sound, start, **options), optimum, max(weight, 1))
        check(qstar(graph, unsound, start, **options), optimum, math.inf)
        for heuristic, nodes in product((sound, unsound), (0, 12)):
            result = qstar(graph, heuristic, start, limits=Limits(nodes=nodes), **options)
            assert result.lower_bound <= optimum + 1e-9 and result.generated <= nodes + batch_size


def test_qstar_makes_only_the_children_that_it_takes_and_weighs_only_the_estimate():
    graph, start = typed_graph("S>A 1, S>B 4, S>C 9, A>G 5, B>G 1, C>G 1")
    heuristic = looking_ahead(graph_heuristic(graph, {"A": 3, "B": 1}, "python"))
    for weight, parents in (1, "SSB"), (2, "SB"):
        result = qstar(graph, heuristic, start, weight=weight, limits=TRACE)
        assert "".join(map(graph.format, result.expansions)) == parents
        assert (result.cost, result.generated, result.evaluated) == (5, len(parents), len(parents) + 1)


def test_qstar_generates_far_fewer_pancake_stacks_than_astar():
    stack, true = Pancake(7), oracle.pancake_distances(7)
    gaps = Heuristic("gap", stack, function=lambda s: inspect(stack, to_rows(stack, s))[1], admissible=True)
    states = stack.random_states(50, np.random.default_rng(0))
    results = {search: [search(stack, looking_ahead(gaps), s) for s in states] for search in (qstar, astar)}
    for state, result in zip(states, results[qstar], strict=True):
        check(result, true[tuple(state)])
    ours, theirs = (sum(result.generated for result in each) for each in results.values())
    assert 4 * ours < theirs


def test_qstar_keeps_its_values_as_it_grows_and_counts_their_memory():
    stack, true = Pancake(7), oracle.pancake_distances(7)
    halves = Heuristic("half", stack, function=lambda s: [true[tuple(x)] // 2 for x in s], admissible=True)
    start = np.array(max(true, key=true.get), np.uint8)
    result = qstar(stack, looking_ahead(halves), start, weight=0.5, batch_size=100)
    check(result, 8)
    assert result.stored > 2048
    limits = Limits(memory_mb=0.5)
    result = qstar(stack, looking_ahead(halves), start, weight=0.5, batch_size=100, limits=limits)
    assert result.status == "memory_limit" and result.lower_bound <= 8


def test_qstar_refuses_missing_or_bad_values():
    graph, start = typed_graph("S>A 2, A>G 1")
    plain = graph_heuristic(graph, {}, "python", admissible=False)

    def search(function):
        return qstar(graph, dataclasses.replace(plain, action_values=function), start)

    for function, message in [
        (None, r"model\.actions=true"),
        (lambda rows: np.zeros(len(rows)), "shape"),
        (lambda rows: np.full((len(rows), 1), np.nan), "NaN"),
    ]:
        with pytest.raises(InputError, match=message):
            search(function)
    assert search(lambda rows: np.full((len(rows), 1), np.inf)).status == "gave_up"


def check_improvements(result, optimum):
    steps = result.improvements
    assert all(step.lower_bound - 1e-9 <= optimum <= step.cost + 1e-9 for step in steps)
    for earlier, later in pairwise(steps):
        assert earlier.seconds <= later.seconds and earlier[1:] != later[1:]
        assert earlier.cost >= later.cost and earlier.lower_bound <= later.lower_bound
    assert result.lower_bound <= optimum + 1e-9
    if result.cost is None:
        assert not steps
    else:
        assert steps[-1][1:] == pytest.approx((result.cost, result.lower_bound))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("weight", "decay", "batch_size"), [(1, 0.5, 1), (3, 0.5, 1), (50, 0.8, 4), (9, 0, 2)]
)
def test_anytime_ends_with_a_proof_and_claims_nothing_false_on_the_way(weight, decay, batch_size, kind):
    options = {"weight": weight, "decay": decay, "batch_size": batch_size}
    for graph, start, optimum, admissible, wild in PROBLEMS:
        for values, within in (admissible, 1), (wild, math.inf):
            heuristic = graph_heuristic(graph, values, kind, values is admissible)
            result = anytime(graph, heuristic, start, **options)
            check(result, optimum, within)
            check_improvements(result, optimum)
            check_improvements(anytime(graph, heuristic, start, limits=Limits(nodes=40), **options), optimum)


def test_anytime_starts_as_weighted_astar_and_reuses_its_work():
    heuristic = manhattan(PUZZLE)
    result = anytime(PUZZLE, heuristic, HARDEST, weight=5)
    check(result, 31)
    check_improvements(result, 31)
    assert len({step.cost for step in result.improvements}) > 1
    assert result.evaluated == result.stored
    restarts = [astar(PUZZLE, heuristic, HARDEST, weight=w) for w in (5, 1.5, 1.25, 1.125, 1.0625, 1)]
    assert result.improvements[0].cost == restarts[0].cost
    assert result.generated < sum(each.generated for each in restarts)
    cut = anytime(PUZZLE, heuristic, HARDEST, weight=5, limits=Limits(nodes=restarts[0].generated + 10))
    assert (cut.status, cut.cost) == ("node_limit", restarts[0].cost) and cut.lower_bound < 31


@pytest.mark.parametrize("options", [{"weight": 0.5}, {"decay": 1}, {"decay": math.nan}])
def test_anytime_refuses_bad_settings(options):
    with pytest.raises(InputError, match=next(iter(options))):
        anytime(PUZZLE, manhattan(PUZZLE), HARDEST, **options)


def check_expansions(result, f):
    """`f` is the true g plus h of each state that the start reaches."""
    expanded = list(map(tuple, result.expansions.tolist()))
    assert len(set(expanded)) == len(expanded) == result.expanded and result.reopened == 0
    assert {state for state in f if f[state] < result.cost - 1e-9} <= set(expanded)
    order = [f[state] for state in expanded]
    assert all(earlier <= later + 1e-9 for earlier, later in pairwise([*order, result.cost]))


def test_with_a_consistent_heuristic_astar_expands_exactly_what_it_must_on_tiles():
    heuristic = manhattan(PUZZLE)
    g = oracle.dijkstra(
        tuple(HARDEST.tolist()), lambda s: [(t, 1) for move in "UDLR" if (t := oracle.slide(s, 3, move))]
    )
    f = dict(zip(g, heuristic(np.array(list(g))) + list(g.values()), strict=True))
    check_expansions(astar(PUZZLE, heuristic, HARDEST, limits=TRACE), f)


@pytest.mark.parametrize("seed", range(5))
def test_with_a_consistent_heuristic_astar_expands_exactly_what_it_must_despite_rounding(seed):
    rng, side = np.random.default_rng(seed), 40
    free = {cell for cell in product(range(side), repeat=2) if rng.random() > 0.3} | {(0, 0), (side - 1, 9)}

    def moves(cell):
        near = product(range(cell[0] - 1, cell[0] + 2), range(cell[1] - 1, cell[1] + 2))
        return [(other, math.dist(cell, other)) for other in near if other in free and other != cell]

    def octile(cell):
        short, long = sorted((side - 1 - cell[0], abs(9 - cell[1])))
        return long + (math.sqrt(2) - 1) * short

    g = oracle.dijkstra((0, 0), moves)
    graph = Graph([(str(a), str(b), cost) for a in g for b, cost in moves(a)], str((side - 1, 9)))
    heuristic = graph_heuristic(graph, {str(cell): octile(cell) for cell in g})
    result = astar(graph, heuristic, graph.parse("(0, 0)"), limits=TRACE)
    check(result, g[side - 1, 9])
    check_expansions(result, {(graph.numbers[str(cell)],): g[cell] + octile(cell) for cell in g})


def test_the_stacks_of_equal_f_outgrow_their_pool_and_their_cache():
    rng = np.random.default_rng(0)
    costs = rng.integers(1, 3000, (20_000, 2)).tolist()
    edges = [edge for n, (a, b) in enumerate(costs) for edge in (("S", str(n), a), (str(n), "G", b + 4000))]
    graph = Graph(edges, "G")
    result = astar(graph, graph_heuristic(graph, {}), graph.parse("S"))
    check(result, 4000 + min(map(sum, costs)))
    assert result.expanded == 1 + len(costs)


def test_rounding_is_no_improvement_but_one_in_a_huge_whole_cost_is():
    graph, start = typed_graph("S>A 0.1, A>C 0.2, S>B 0.15, B>C 0.15, C>G 1")
    assert 0.15 + 0.15 < 0.1 + 0.2
    assert astar(graph, graph_heuristic(graph, {"B": 1}), start).reopened == 0
    graph, start = typed_graph(f"S>G {2**50 + 2}, S>A {2**50}, A>G 1")
    assert dijkstra(graph, start).cost == 2**50 + 1


def test_the_trace_has_dead_ends_reopened_nodes_and_whole_batches():
    graph, start = typed_graph("S>A 4, S>B 1, S>D 2, B>A 1, A>G 4")
    heuristic = graph_heuristic(graph, {"B": 4.5, "D": 1})
    for search, options, order in (
        (astar, {}, "SDABA"),
        (astar, {"batch_size": 9}, "SDABA"),
        (greedy, {}, "SA"),
    ):
        result = search(graph, heuristic, start, limits=TRACE, **options)
        assert "".join(map(graph.format, result.expansions)) == order
    assert astar(graph, heuristic, start).expansions is None
