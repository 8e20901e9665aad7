import csv
import math
from itertools import product

import numpy as np
import pytest

from heuristics.formulas import gap, manhattan
from search.algorithms import ida_star as ida_module
from search.algorithms.ida_star import ida_star
from search.domains.pancake import Pancake
from search.domains.tiles import Tiles
from search.errors import InputError
from search.heuristic import Heuristic
from search.result import Limits
from tests.oracle import DATA, needs_data, pancake_distances, tile_distances
from tests.search.problems import (
    KINDS,
    chain,
    check,
    graph_heuristic,
    random_problems,
    through_memos,
    typed_graph,
)

PROBLEMS = list(random_problems(200, 14))
PUZZLE = Tiles(3, 3)
HARDEST = PUZZLE.parse("8 6 7 2 5 4 3 0 1")
TEXTBOOK = [(21, 5), (23, 64), (25, 383), (27, 3259), (29, 17903), (31, 2400)]


class NoContexts(Tiles):
    def contexts(self, states):
        return None

    def why_unsolvable(self, state):
        return None


@pytest.fixture
def always_large(monkeypatch):
    """Even the first iteration is shared between threads."""
    monkeypatch.setattr(ida_module, "_LARGE", 0)


@pytest.mark.parametrize("domain", [PUZZLE, NoContexts(3, 3)], ids=["automaton", "plain"])
def test_the_textbook_iterations(domain):
    result = ida_star(domain, manhattan(domain), HARDEST, prune="parent")
    check(result, 31)
    assert result.iterations[:3] == TEXTBOOK[:3]
    if domain is PUZZLE:
        assert result.iterations == TEXTBOOK
        assert (result.generated, result.evaluated, result.stored) == (24_014, 24_015, 32)


def test_a_fractional_h_is_rounded_up_where_costs_are_whole():
    exact = manhattan(PUZZLE)
    lower = Heuristic("lower", PUZZLE, function=lambda states: exact(states) - 0.6, admissible=True)
    assert ida_star(PUZZLE, lower, HARDEST, prune="parent").iterations == TEXTBOOK


def test_each_depth_has_its_own_memo():
    heuristic = Heuristic("memo", PUZZLE, through_memos(manhattan(PUZZLE).estimator), admissible=True)
    assert ida_star(PUZZLE, heuristic, HARDEST, prune="parent").iterations == TEXTBOOK


@needs_data
def test_korfs_node_counts():
    domain = Tiles(4, 4, "blank_first")
    rows = list(csv.DictReader((DATA / "korf100.csv").read_text().splitlines()))
    easy = [row for row in rows if int(row["korf_ida_nodes"]) < 10_000_000]
    assert len(easy) == 25
    for row in easy:
        result = ida_star(domain, manhattan(domain), domain.parse(row["state"]), prune="parent")
        assert (result.cost, result.generated + 1) == (int(row["optimal"]), int(row["korf_ida_nodes"]))


def test_korfs_first_instance_is_solvable_only_for_its_own_goal():
    text, last, first = "14 13 15 7 11 12 9 5 6 0 2 1 4 8 10 3", Tiles(4, 4), Tiles(4, 4, "blank_first")
    result = ida_star(last, manhattan(last), last.parse(text))
    assert result.status == "unsolvable" and "blank_first" in result.reason
    check(ida_star(first, manhattan(first), first.parse(text), threads=2), 57)


def test_the_first_goal_met_is_not_final():
    graph, start = typed_graph("S>G 10, S>A 1, A>G 1")
    assert ida_star(graph, graph_heuristic(graph, {}), start).cost == 2


@pytest.mark.parametrize(("kind", "threads"), [("real", 1), ("real", 3), ("python", 1)])
def test_optimal_on_graphs_with_free_cycles_and_no_solution(kind, threads, always_large):
    for graph, start, optimum, admissible, wild in PROBLEMS[: 200 // threads]:
        check(ida_star(graph, graph_heuristic(graph, admissible, kind), start, threads=threads), optimum)
        check(ida_star(graph, graph_heuristic(graph, wild, kind, False), start), optimum, math.inf)


@pytest.mark.parametrize("nodes", [0, 5, 30])
def test_the_lower_bound_is_true_when_a_limit_ends_the_search(nodes):
    for graph, start, optimum, admissible, wild in PROBLEMS:
        for heuristic in graph_heuristic(graph, admissible), graph_heuristic(graph, wild, admissible=False):
            assert ida_star(graph, heuristic, start, limits=Limits(nodes=nodes)).lower_bound <= optimum + 1e-9


@pytest.mark.parametrize("kind", KINDS)
def test_the_stack_grows_within_the_memory_limit(kind):
    graph, start = chain(1000)
    heuristic = graph_heuristic(graph, {node: int(node) for node in graph.nodes}, kind)
    assert ida_star(graph, heuristic, start).stored == 1001
    assert ida_star(graph, heuristic, start, limits=Limits(memory_mb=0.05)).status == "memory_limit"


@pytest.mark.parametrize(
    ("domain", "formula", "true"),
    [(Tiles(2, 3), manhattan, tile_distances(2, 3)), (Pancake(6), gap, pancake_distances(6))],
    ids=["tiles", "pancakes"],
)
def test_sequence_pruning_keeps_the_first_optimal_solution_of_every_state(domain, formula, true):
    heuristic, saved = formula(domain), 0
    for state, distance in true.items():
        parent, pruned = (ida_star(domain, heuristic, np.array(state), prune=p) for p in ("parent", None))
        check(pruned, distance)
        assert pruned.actions == parent.actions
        saved += parent.generated - pruned.generated
    assert saved > 0


@pytest.mark.parametrize("prune", ["parent", "sequences"])
@pytest.mark.parametrize(("subtrees", "batch", "top"), [(1, 2, 2**16), (20, 512, 2**16), (512, 7, 64)])
def test_batches_and_threads_change_neither_the_moves_nor_the_counts(
    prune, subtrees, batch, top, monkeypatch
):
    heuristic = Heuristic("memo", PUZZLE, through_memos(manhattan(PUZZLE).estimator), admissible=True)
    states = [HARDEST, *PUZZLE.random_states(10, np.random.default_rng(1))]
    monkeypatch.setattr(ida_module, "MANY_SEQUENCES", ida_module.FEW_SEQUENCES)
    walks = [ida_star(PUZZLE, heuristic, state, prune=prune) for state in states]
    monkeypatch.setattr(ida_module, "_LARGE", 0)
    monkeypatch.setattr("search.algorithms.depth_first.ida_threads._SUBTREES_PER_THREAD", subtrees)
    monkeypatch.setattr("search.algorithms.depth_first.subtrees._BATCH", batch)
    monkeypatch.setattr("search.algorithms.depth_first.subtrees._TOP", top)
    for (state, walk), threads in product(zip(states, walks, strict=True), (1, 4)):
        result = ida_star(PUZZLE, heuristic, state, prune=prune, threads=threads)
        check(result, tile_distances(3, 3)[tuple(state)])
        assert (result.actions, result.iterations) == (walk.actions, walk.iterations)
        assert result.expanded == walk.expanded and result.stored > walk.stored
    cut_short = ida_star(PUZZLE, heuristic, HARDEST, prune=prune, limits=Limits(nodes=5000))
    assert cut_short.status == "node_limit" and 5000 <= cut_short.generated < 5000 + batch + 64


def test_threads_that_walk_change_neither_the_moves_nor_the_complete_iterations(always_large):
    domain = NoContexts(3, 3)
    for state in [HARDEST, *PUZZLE.random_states(15, np.random.default_rng(1))]:
        one, four = (ida_star(domain, manhattan(domain), state, threads=n) for n in (1, 4))
        check(four, tile_distances(3, 3)[tuple(state)])
        assert (four.actions, four.iterations[:-1]) == (one.actions, one.iterations[:-1])


def test_an_error_in_any_thread_ends_the_search(always_large):
    graph, start = typed_graph("S>A 1, S>B 1, A>C 1, B>D 1, D>G 2")
    with pytest.raises(InputError, match="NaN"):
        ida_star(graph, graph_heuristic(graph, {"G": math.nan}), start, threads=3)


def test_bad_settings_are_refused():
    graph, start = typed_graph("S>G 1")
    for name, value in ("prune", "sequences"), ("prune", "all"), ("threads", 0):
        with pytest.raises(InputError, match=name):
            ida_star(graph, graph_heuristic(graph, {}), start, **{name: value})
