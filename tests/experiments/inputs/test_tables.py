"""The stages that rest on exact distances: distances, pdb and evaluate."""

from collections import Counter
from pathlib import Path

import pytest

from tests.oracle import tile_distances


@pytest.mark.parametrize("depth", [None, 5])
def test_layers_equal_the_oracles(hstar, table, depth):
    hstar(f"distances out=o depth={depth or 'null'}")
    truth = Counter(d for d in tile_distances(3, 3).values() if d <= (depth or 31))
    assert table("o/layers.csv") == [{"distance": str(d), "states": str(n)} for d, n in sorted(truth.items())]


def test_layers_of_a_weighted_graph(hstar, graph):
    hstar(f"distances {graph} out=o")
    assert Path("o/layers.csv").read_text() == "distance,states\n0,1\n4,1\n5,1\n6,1\n"


@pytest.mark.parametrize(
    ("name", "keys", "mean_h"),
    [("misplaced", "", 7.11), ("manhattan", "", 14.0), ("pdb", "heuristic.partition=4-4", 19.13)],
)
def test_the_textbook_means_of_the_8_puzzle(hstar, table, name, keys, mean_h):
    hstar(f"evaluate heuristic={name} {keys} out=o")
    [row] = table("o/quality.csv")
    assert list(row)[:6] == ["heuristic", "states", "mean_h", "mean_true", "mae", "overestimate_rate"]
    assert (row["heuristic"], row["states"], row["overestimate_rate"]) == (name, "181440", "0")
    figures = [float(row[column]) for column in ("mean_h", "mean_true", "mae")]
    assert figures == pytest.approx([mean_h, 21.97, 21.97 - mean_h], abs=0.006)
    assert table("o/by_distance.csv")[31]["states"] == "2"


def test_every_measure_on_a_graph_worked_by_hand(hstar, table, graph):
    """The true distances are S 6, B 5, A 4 and G 0. Of the five edges, h falls too far along S>A and B>A."""
    Path("h.csv").write_text("node,h\nS,7\nB,8\nA,2\n")
    hstar(f"evaluate {graph} heuristic.path=h.csv out=o")
    [row] = table("o/quality.csv")
    assert {name: float(row[name]) for name in list(row)[1:-1]} == {
        "states": 4,
        "mean_h": 17 / 4,
        "mean_true": 15 / 4,
        "mae": 6 / 4,
        "overestimate_rate": 2 / 4,
        "mean_overestimate": 2,
        "max_overestimate": 3,
        "inconsistency_rate": 2 / 5,
        "best_child_rate": pytest.approx(2 / 3),  # from S, the way by A looks cheaper
        "rank_correlation": 1 - 6 * 2 / (4 * 15),  # S and B change places
    }
    by_distance = [(row["distance"], row["mean_h"]) for row in table("o/by_distance.csv")]
    assert by_distance == [("0", "0"), ("4", "2"), ("5", "8"), ("6", "7")]


def test_evaluation_on_instances_with_optima(hstar, table):
    Path("set.csv").write_text("state,optimal\n8 7 0 6 5 4 3 2 1,26\n1 2 3 4 5 6 7 0 8,1\n")
    hstar("evaluate heuristic=manhattan instances=set.csv out=o")
    [row] = table("o/quality.csv")
    assert (row["states"], row["mean_h"], row["mean_true"], row["mae"]) == ("2", "10.5", "13.5", "3")


def test_pdb_lists_its_tables_and_solve_finds_them_in_the_store(hstar, table):
    hstar("pdb heuristic.partition=4-4 store=s out=o")
    assert [row["entries"] for row in table("o/tables.csv")] == ["15120", "15120"]
    built = {path: path.stat().st_mtime_ns for path in Path("s").rglob("table.npy")}
    assert "cost 31" in hstar("solve heuristic.partition=4-4 store=s state=8,6,7,2,5,4,3,0,1")
    assert {path: path.stat().st_mtime_ns for path in Path("s").rglob("table.npy")} == built


def test_overlapping_patterns_are_refused(attempt):
    status, _, err = attempt("pdb heuristic.partition=[[1,2,3],[3,4]]")
    assert status == 1
    assert "patterns overlap in 3" in err


@pytest.mark.parametrize(
    ("state", "cause"), [("2 1 3 4 5 6 7 8 0", "wrong parity"), ("1 0 2 3 4 5 6 7 8", "at least 11")]
)
def test_optima_of_another_goal_are_refused(attempt, tmp_path, state, cause):
    (tmp_path / "set.csv").write_text(f"state,optimal\n{state},1\n")
    outcome = attempt("evaluate heuristic=manhattan instances=set.csv")
    assert outcome.status == 1
    assert cause in outcome.err


def test_a_refused_exact_heuristic_offers_no_depth_limit(attempt):
    assert (
        "choose another heuristic" in attempt("solve domain=puzzle15 heuristic=exact instances=random:1").err
    )
