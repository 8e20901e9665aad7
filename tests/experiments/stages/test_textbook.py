from pathlib import Path

import pytest

from experiments.textbook import eight_puzzle


def test_the_exhibits_hold_the_known_figures_and_reach_the_report(hstar, table, monkeypatch):
    few = {label: eight_puzzle._HEURISTICS[label] for label in ("zero", "manhattan")}
    monkeypatch.setattr(eight_puzzle, "_HEURISTICS", few)
    topics = ("distances", "depth", "iterations", "weights", "cup")
    for topic in topics:
        hstar(f"exhibit topic={topic} first=4 out=o/{topic}")
    layers, depth, iterations, weights, cup = (table(f"o/{topic}/table.csv") for topic in topics)
    assert layers[-1] == {"distance": "31", "states": "2"}
    assert [int(row["generated"]) for row in iterations] == [5, 64, 383, 3259, 17903, 2400]
    assert all(row["optimal"] == row["states"] == "4" for row in depth)
    blind = {row["depth"]: float(row["branching_factor"]) for row in depth if row["heuristic"] == "zero"}
    assert blind["24"] == pytest.approx(1.56, abs=0.02)
    assert all(float(row["worst_ratio"]) <= float(row["weight"]) for row in weights)
    assert float(weights[-1]["expanded"]) < float(weights[0]["expanded"])
    uniform, greedy, astar, _ = cup
    assert float(uniform["cost"]) == float(astar["cost"]) < float(greedy["cost"])
    assert int(uniform["expanded"]) > int(astar["expanded"]) > int(greedy["expanded"])

    hstar("report runs=o")
    assert Path("o/report.html").read_text().count("<img") == 3
    assert sorted(path.suffix for path in Path("o/figures").iterdir()) == [".pdf"] * 3 + [".png"] * 3
    assert "| 29 | 17,903 |" in Path("o/report.md").read_text()


def test_an_unknown_topic_is_named(attempt):
    assert "did you mean weights?" in attempt("exhibit topic=weight").err
