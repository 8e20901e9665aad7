import threading
from dataclasses import replace

import numpy as np
import pytest

from heuristics.formulas import manhattan
from search.algorithms.beam import beam
from search.domains.tiles import Tiles
from search.errors import InputError
from search.expansion import successors
from search.result import Limits
from tests.oracle import slide, tile_distances
from tests.search.problems import check, graph_heuristic, random_problems, typed_graph

PUZZLE = Tiles(3, 3)
HARDEST = PUZZLE.parse("8 6 7 2 5 4 3 0 1")


def test_a_beam_that_drops_nothing_is_optimal_and_proves_it():
    for graph, start, optimum, admissible, _ in random_problems(150, 7):
        check(beam(graph, graph_heuristic(graph, admissible), start, width=1000), optimum)


@pytest.mark.parametrize("width", [1, 2])
def test_a_narrow_beam_claims_nothing_false(width):
    statuses = set()
    for graph, start, optimum, admissible, _ in random_problems(150, 8):
        result = beam(graph, graph_heuristic(graph, admissible), start, width=width)
        statuses.add(result.status)
        assert result.lower_bound <= optimum + 1e-9
        assert result.cost is None or result.cost >= optimum - 1e-9
        assert result.status != "unsolvable" or optimum == np.inf
    assert statuses == {"solved", "gave_up", "unsolvable"}


def test_the_first_goal_is_not_final():
    graph, start = typed_graph("S>G 10, S>A 1, A>G 1")
    assert beam(graph, graph_heuristic(graph, {}), start, width=1).cost == 2


@pytest.mark.parametrize("width", [8, 300])
def test_solutions_replay_and_memory_is_width_times_depth(width):
    for start in PUZZLE.random_states(20, np.random.default_rng(0)):
        result = beam(PUZZLE, manhattan(PUZZLE), start, width=width)
        state = tuple(start.tolist())
        assert result.lower_bound <= tile_distances(3, 3)[state] <= result.cost
        for letter in PUZZLE.format_moves(start, result.actions):
            state = slide(state, 3, letter)
        assert state == (1, 2, 3, 4, 5, 6, 7, 8, 0)
        assert result.stored <= width * (result.cost + 3)


def test_a_full_width_beam_meets_each_state_once():
    result = beam(PUZZLE, manhattan(PUZZLE), HARDEST, width=10**6)
    assert result.cost == result.lower_bound == 31
    assert result.evaluated < 181_440 < result.generated


@pytest.mark.parametrize(
    ("limits", "status"),
    [
        (Limits(nodes=50), "node_limit"),
        (Limits(seconds=1e-9), "time_limit"),
        (Limits(memory_mb=0.5), "memory_limit"),
    ],
)
def test_limits(limits, status):
    result = beam(PUZZLE, manhattan(PUZZLE), HARDEST, width=10**6, limits=limits)
    assert (result.status, result.cost, result.lower_bound) == (status, None, 21)


def test_a_width_below_one_is_refused():
    with pytest.raises(InputError, match="width"):
        beam(PUZZLE, manhattan(PUZZLE), HARDEST, width=0)


def test_a_tapered_beam_generates_fewer_nodes_and_still_solves():
    plain, tapered = (beam(PUZZLE, manhattan(PUZZLE), HARDEST, width=500, taper=taper) for taper in (0, 2))
    assert tapered.cost >= 31 and tapered.generated < 0.8 * plain.generated
    with pytest.raises(InputError, match="taper"):
        beam(PUZZLE, manhattan(PUZZLE), HARDEST, width=500, taper=-1)


def exact_with_action_values():
    distances = tile_distances(3, 3)
    exact = replace(
        manhattan(PUZZLE), estimator=None, function=lambda x: [distances[tuple(s)] for s in x.tolist()]
    )

    def action_values(rows):
        children, values = successors(PUZZLE, rows), np.full((len(rows), 4), -5.0)
        parents = np.repeat(np.arange(len(rows)), np.diff(children.first))
        values[parents, children.actions] = 1 + exact.of_rows(children.rows)
        return values

    return replace(exact, action_values=action_values)


def test_a_margin_keeps_the_states_near_the_best_f():
    distances = tile_distances(3, 3)
    layer, on_optimal_paths = {tuple(HARDEST.tolist())}, 0
    for left in range(30, -1, -1):
        on_optimal_paths += len(layer)
        layer = {child for s in layer for m in "UDLR" if distances.get(child := slide(s, 3, m)) == left}
    tight, loose = (beam(PUZZLE, exact_with_action_values(), HARDEST, margin=margin) for margin in (0, 2))
    assert (tight.cost, tight.expanded) == (31, on_optimal_paths) and loose.expanded > tight.expanded
    with pytest.raises(InputError, match="needs a width"):
        beam(PUZZLE, manhattan(PUZZLE), HARDEST)


def test_candidates_make_only_the_best_legal_moves():
    result = beam(PUZZLE, exact_with_action_values(), HARDEST, width=1, candidates=1)
    assert result.cost == result.generated == 31
    with pytest.raises(InputError, match=r"model\.actions=true"):
        beam(PUZZLE, manhattan(PUZZLE), HARDEST, width=1, candidates=1)


def test_a_limit_is_heard_within_a_wide_layer():
    graph, start = typed_graph(", ".join(f"S>{n} 1, {n}>G 1" for n in range(20_000)))
    limits = Limits(cancel=threading.Event())

    def cancelling(states):
        if len(states) > 1:
            limits.cancel.set()
        return np.zeros(len(states))

    result = beam(
        graph,
        replace(graph_heuristic(graph, {}, "python"), function=cancelling),
        start,
        width=1,
        limits=limits,
    )
    assert result.status == "gave_up" and result.evaluated < result.generated == 20_000


def test_a_beam_that_has_lost_its_way_starts_again_twice_as_wide():
    detour = ", ".join(f"{n}>{n + 1} 1, {n}>end{n} 1" for n in range(500))
    graph, start = typed_graph(f"S>0 1, S>A 1, A>G 1, {detour}, 500>G 1")
    heuristic = graph_heuristic(
        graph, {node: 2 for node in graph.nodes if not node.isdigit()}, admissible=False
    )
    assert beam(graph, heuristic, start, width=1, patience=1000).cost == 502
    result = beam(graph, heuristic, start, width=1)
    assert (result.cost, result.expanded) == (2, 101 + 3)
