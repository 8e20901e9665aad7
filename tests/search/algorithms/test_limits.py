"""What holds for every search: limits, trivial cases, and bad heuristics."""

import math
import threading
import tracemalloc
from functools import partial

import numpy as np
import pytest

from heuristics.formulas import manhattan
from search.algorithms.best_first import astar, focal, greedy
from search.algorithms.ida_star import ida_star
from search.domains.tiles import Tiles
from search.errors import InputError
from search.heuristic import Heuristic
from search.result import Limits
from tests.search.problems import KINDS, graph_heuristic, typed_graph

PUZZLE = Tiles(4, 4, "blank_first")
FARTHEST = PUZZLE.parse("15 14 8 12 10 11 9 13 2 6 5 1 3 7 4 0")  # out of reach of any test


def self_bounded(domain, heuristic, start, **options):
    return focal(domain, heuristic, start, bound=heuristic, **options)


BEST_FIRST = {"astar": astar, "batched": partial(astar, batch_size=50), "focal": self_bounded}
PROVING = BEST_FIRST | {"ida_star": ida_star, "threads": partial(ida_star, threads=2)}


def each(searches):
    return pytest.mark.parametrize("search", searches.values(), ids=searches)


@each(PROVING)
def test_node_and_time_limits(search):
    heuristic = manhattan(PUZZLE)
    result = search(PUZZLE, heuristic, FARTHEST, limits=Limits(nodes=300_000))
    assert (result.status, result.cost) == ("node_limit", None)
    assert 290_000 < result.generated < (450_000 if search is PROVING["threads"] else 300_200)
    assert heuristic(FARTHEST[None])[0] < result.lower_bound <= 80
    assert search(PUZZLE, heuristic, FARTHEST, limits=Limits(seconds=0.05)).status == "time_limit"


@each(PROVING)
def test_another_thread_can_cancel(search):
    cancel = threading.Event()
    threading.Timer(0.05, cancel.set).start()
    assert search(PUZZLE, manhattan(PUZZLE), FARTHEST, limits=Limits(cancel=cancel)).status == "gave_up"


@each(BEST_FIRST)
@pytest.mark.parametrize("megabytes", [0.01, 3, 20])
def test_the_memory_limit_holds_while_arrays_grow(search, megabytes):
    heuristic = manhattan(PUZZLE)
    search(PUZZLE, heuristic, FARTHEST, limits=Limits(nodes=10_000))  # compiles
    tracemalloc.start()
    result = search(PUZZLE, heuristic, FARTHEST, limits=Limits(memory_mb=megabytes))
    peak = tracemalloc.get_traced_memory()[1] / 2**20
    tracemalloc.stop()
    assert result.status == "memory_limit" and result.lower_bound <= 80
    assert megabytes < 1 or megabytes / 2 < peak < megabytes + 0.05


@each(PROVING | {"greedy": greedy})
def test_answers_that_need_no_search(search):
    heuristic = manhattan(PUZZLE)
    result = search(PUZZLE, heuristic, PUZZLE.goal)
    assert (result.status, result.actions, result.cost, result.lower_bound) == ("solved", (), 0, 0)
    result = search(PUZZLE, heuristic, PUZZLE.parse("0 1 2 3 4 5 6 7 8 9 10 11 12 13 15 14"))
    assert (result.status, result.generated) == ("unsolvable", 0) and "parity" in result.reason
    with pytest.raises(InputError, match="was made for"):
        search(Tiles(4, 4), heuristic, PUZZLE.goal)


@each({"astar": astar, "greedy": greedy, "ida_star": ida_star})
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("node", "SA")
def test_nan_is_an_error_and_only_an_admissible_infinity_is_a_proof(search, kind, node):
    graph, start = typed_graph("S>A 2, A>G 1")
    with pytest.raises(InputError, match="NaN"):
        search(graph, graph_heuristic(graph, {node: math.nan}, kind), start)
    result = search(graph, graph_heuristic(graph, {node: math.inf}, kind, admissible=False), start)
    assert result.status == "gave_up" and result.lower_bound <= 3
    graph, start = typed_graph("S>A 2, G>A 1")
    assert search(graph, graph_heuristic(graph, {node: math.inf}, kind), start).status == "unsolvable"


@each({"astar": astar, "ida_star": ida_star})
@pytest.mark.parametrize("function", [lambda states: np.zeros((len(states), 1)), lambda states: np.zeros(1)])
def test_the_wrong_shape_is_an_error(search, function):
    graph, start = typed_graph("S>A 2, S>B 1, A>G 1")
    with pytest.raises(InputError, match="shape"):
        search(graph, Heuristic("bad", graph, function=function), start)
