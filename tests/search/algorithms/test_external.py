import dataclasses
import math
import resource
import signal
import subprocess
import sys
import threading
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

from heuristics.formulas import manhattan
from search.algorithms.external import external
from search.algorithms.external import search as external_search
from search.algorithms.external.files import CHECKPOINT, Files, claimed
from search.domains.graph import Graph
from search.domains.tiles import Tiles
from search.errors import InputError
from search.heuristic import Heuristic
from search.result import Limits
from tests.oracle import dijkstra, graph_distances
from tests.search.problems import KINDS, check, graph_heuristic, typed_graph

PUZZLE = Tiles(3, 3)
HARDEST = PUZZLE.parse("8 6 7 2 5 4 3 0 1")
KILLED = """
import os, signal, sys
from heuristics.formulas import manhattan
from search.algorithms.external import search as external_search
from search.algorithms.external import external
from search.algorithms.external.files import Files
from search.domains.tiles import Tiles

def append(files, piece, records, append=Files.append):
    append(files, piece, records)
    if files.records > 15_000 and not piece.closed:
        with (files.folder / piece.name).open("ab") as file:
            file.write(b"half")
        os.kill(os.getpid(), signal.SIGKILL)

Files.append, external_search.CHECKPOINT_SECONDS, puzzle = append, 0, Tiles(3, 3)
external(puzzle, manhattan(puzzle), puzzle.parse("8 6 7 2 5 4 3 0 1"), folder=sys.argv[1])
"""


def consistent(graph, values, kind="real"):
    return dataclasses.replace(graph_heuristic(graph, values, kind), consistent=True)


def left_in(folder):
    return [path for path in folder.iterdir() if path.name != ".lock"]


def outcome(result):
    return result.status, result.actions, result.expanded, result.generated


@pytest.fixture
def solve(tmp_path):
    def solve(heuristic=None, start=HARDEST, **limits):
        heuristic = heuristic or manhattan(PUZZLE)
        return external(heuristic.domain, heuristic, start, folder=tmp_path, limits=Limits(**limits))

    return solve


@pytest.fixture
def appended(monkeypatch):
    """The pieces that were written to. Every piece is followed by a checkpoint."""
    pieces, append = [], Files.append
    monkeypatch.setattr(external_search, "CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(Files, "append", lambda files, *what: pieces.append(what[0]) or append(files, *what))
    return pieces


@pytest.fixture
def cancelled(solve, appended, tmp_path):
    """The folder of a search that was cancelled on its way."""
    cancel = threading.Event()
    cancel.is_set = lambda: len(appended) > 150
    result = solve(cancel=cancel)
    assert result.status == "gave_up" and 21 < result.lower_bound <= 31
    appended.clear()
    [folder] = left_in(tmp_path)
    return folder


@pytest.mark.parametrize("kind", KINDS)
def test_optimal_on_directed_graphs_and_no_state_is_expanded_twice(kind, solve, tmp_path, monkeypatch):
    monkeypatch.setattr(external_search, "_MOST_STATES", 2)
    for seed in range(60):
        rng = np.random.default_rng(seed)
        size = int(rng.integers(3, 30))
        edges = [
            (str(a), str(b), int(rng.choice([1, 1, 2, 9]))) for a, b in rng.integers(size, size=(2 * size, 2))
        ]
        graph = Graph([*edges, ("1", "0", 1)], "1")
        true = dict.fromkeys(graph.nodes, math.inf) | graph_distances(edges, "1")
        values = (
            {node: distance * [0, 0.45, 1][seed % 3] for node, distance in true.items()} if seed % 3 else {}
        )
        result = solve(consistent(graph, values, kind), graph.parse("0"))
        check(result, true["0"])
        reached = dijkstra("0", lambda node, edges=edges: [(b, cost) for a, b, cost in edges if a == node])
        nearer = sum(g < true["0"] for g in reached.values())
        assert values or nearer <= result.expanded <= sum(g <= true["0"] for g in reached.values())
        assert solve(consistent(graph, values, kind), graph.parse("0"), nodes=6).lower_bound <= true["0"]
    assert not left_in(tmp_path)


def test_many_costs_are_searched_in_memory_while_they_fit(solve, appended, tmp_path):
    rng = np.random.default_rng(0)
    edges = [(str(a), str(b), int(c)) for a, b, c in rng.integers([400, 400, 999], size=(1200, 3)) + 1]
    graph, true = Graph(edges, "1"), graph_distances(edges, "1")
    heuristic, far = consistent(graph, {}), max(true, key=true.get)
    check(in_memory := solve(heuristic, graph.parse(far)), true[far])
    writes, limit = len(appended), in_memory.generated - 100
    result = solve(heuristic, graph.parse(far), nodes=limit)
    assert result.status == "node_limit" and result.generated < limit + 20 and result.lower_bound <= true[far]
    appended.clear()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(external_search, "DEFAULT_MEGABYTES", 0.001)
        check(solve(heuristic, graph.parse(far), memory_mb=16), true[far])
    assert len(appended) > 2 * writes and not left_in(tmp_path)


@pytest.mark.parametrize("text", ["8 6 7 2 5 4 3 0 1", "6 4 7 8 5 0 3 2 1"])
def test_splitting_buckets_changes_no_count(text, solve, monkeypatch):
    check(whole := solve(start=PUZZLE.parse(text)), 31)
    monkeypatch.setattr(external_search, "_MOST_STATES", 200)
    monkeypatch.setattr(external_search, "_MOST_CHUNK", 150)
    check(split := solve(start=PUZZLE.parse(text)), 31)
    assert split.expanded == whole.expanded


def test_it_keeps_to_its_limits_and_cleans_up(solve, tmp_path):
    solve()  # compiles
    tracemalloc.start()
    result = solve(memory_mb=0.6)
    peak = tracemalloc.get_traced_memory()[1] / 2**20
    tracemalloc.stop()
    assert result.cost == 31 and peak < 0.6
    assert [solve(memory_mb=megabytes).status for megabytes in (0.0001, 0.05)] == ["memory_limit"] * 2
    result = solve(nodes=5000)
    assert result.status == "node_limit" and result.generated < 5004 and 21 < result.lower_bound <= 31
    assert solve(seconds=1e-9).status == "time_limit"
    assert not left_in(tmp_path)


def test_refusals_name_their_cause(solve, tmp_path):
    for cost in 0, 1.5, 2**31:
        graph, start = typed_graph(f"S>A {cost}, A>G 1")
        with pytest.raises(InputError, match=r"positive integer costs.* A, of cost"):
            solve(consistent(graph, {}), start)
    graph, start = typed_graph("S>A 4, S>B 1, B>A 1, A>G 4")
    for heuristic in graph_heuristic(graph, {"B": 5}), consistent(graph, {"B": 5}):
        with pytest.raises(InputError, match=r"consistent.* real is not"):
            solve(heuristic, start)
    assert not left_in(tmp_path)


def test_it_resumes_after_a_kill(solve, appended, tmp_path):
    unbroken, writes = solve(), len(appended)
    child = subprocess.run(
        [sys.executable, "-c", KILLED, tmp_path], cwd=Path(__file__).parents[3], check=False
    )
    assert child.returncode == -signal.SIGKILL
    appended.clear()
    assert outcome(solve()) == outcome(unbroken)
    assert len(appended) < writes / 2 and not left_in(tmp_path)


def test_a_full_disk_gives_a_message_and_keeps_the_work(solve, appended):
    unbroken, writes = solve(), len(appended)
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (15_000, usual[1]))
    try:
        with pytest.raises(InputError, match=r"File too large.*kept"):
            solve()
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    appended.clear()
    assert outcome(solve()) == outcome(unbroken) and len(appended) < writes / 2


@pytest.mark.parametrize("harm", ["none", "flip", "shorten", "delete", "checkpoint"])
def test_damaged_work_is_done_again(harm, cancelled, solve, appended):
    path = min(cancelled.glob("1-*.closed"))
    if harm == "delete":
        path.unlink()
    elif harm == "checkpoint":
        (cancelled / CHECKPOINT).write_text(
            (cancelled / CHECKPOINT).read_text().replace('"longest": 1', '"longest": 0')
        )
    elif harm != "none":
        path.write_bytes(path.read_bytes()[:-1] + (b"\1" if harm == "flip" else b""))
    result, is_afresh = solve(), appended[0].g == 0 and not appended[0].closed
    assert is_afresh == (harm != "none") and outcome(result) == outcome(solve())


def test_the_work_of_another_heuristic_is_not_taken_up(cancelled, solve, appended):
    capped = lambda states: np.minimum(manhattan(PUZZLE)(states), 21)  # noqa: E731
    check(solve(Heuristic("manhattan", PUZZLE, function=capped, admissible=True, consistent=True)), 31)
    assert appended[0].g == 0 and not cancelled.exists()


def test_equal_searches_at_one_time_do_not_share_a_folder(tmp_path):
    with claimed(tmp_path, "same") as one, claimed(tmp_path, "same") as other:
        assert one != other
    assert not left_in(tmp_path)
