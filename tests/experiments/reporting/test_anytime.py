from pathlib import Path

import pandas as pd

from experiments.reporting.statistics.anytime import curves
from experiments.storage.files import write_csv
from experiments.storage.results import read_improvements
from tests.oracle import tile_distances

ANYTIME = "solve heuristic=manhattan search=anytime search.weight=5 instances=random:6 out=runs/o"


def test_a_limit_leaves_a_solution_that_the_summary_and_the_report_show(hstar, table, figures):
    Path("set.txt").write_text("8 6 7 2 5 4 3 0 1\n6 4 7 8 5 0 3 2 1\n")
    out = hstar(f"{ANYTIME} limits.nodes=3000".replace("random:6", "set.txt"))
    rows = table("runs/o/results.csv")
    for row in rows:
        last = read_improvements(row["improvements"])[-1]
        assert row["status"] == "node_limit"
        assert float(row["lower_bound"]) == last.lower_bound < 31 <= last.cost == float(row["cost"])
    cost = sum(float(row["cost"]) for row in rows) / 2
    assert f"2 cut short with a solution: mean cost {cost:.2f}" in out
    assert f"{cost:.2f}" in hstar("report")
    [summary] = table("runs/summary.csv")
    assert (summary["solved"], summary["cut_short"], float(summary["cut_cost"])) == ("0", "2", cost)
    assert (
        "solution against time" in Path("runs/report.md").read_text() and Path("runs/figures/1a.png").exists()
    )


def test_results_without_the_column_report_and_resume(hstar, table, figures):
    hstar(ANYTIME)
    older = [{k: v for k, v in row.items() if k != "improvements"} for row in table("runs/o/results.csv")]
    write_csv(Path("runs/o/results.csv"), older[:2])
    Path("runs/o/results.checksums").unlink()  # which that version did not write
    hstar("report")
    assert "solution against time" not in Path("runs/report.md").read_text()
    assert "Keeping 2 of 6" in hstar(ANYTIME)
    rows = table("runs/o/results.csv")
    assert [bool(row["improvements"]) for row in rows] == [False] * 2 + [True] * 4
    assert all(int(r["cost"]) == tile_distances(3, 3)[tuple(map(int, r["state"].split()))] for r in rows)
    hstar("report")
    assert "solution against time" in Path("runs/report.md").read_text()


def test_curves_are_means_over_the_same_instances_at_every_time():
    columns = ["method", "state", "improvements", "seconds", "cost", "lower_bound"]
    records = [
        ("A", "x", "1:10:2 4:6:4", 5, 6, 6),
        ("A", "y", "2:20:8", 3, 20, 10),
        ("A", "z", "9:99:1", 9, 99, 1),
        ("B", "x", "1:8:0", 1, 8, 0),
        ("B", "y", "1:12:0", 1, 12, 0),
        ("B", "z", "", 9, None, 1),
        ("C", "x", "", 1, 6, 6),
    ]
    found = curves(pd.DataFrame(records, columns=columns))
    assert found[["method", "seconds", "cost", "lower_bound"]].to_numpy().tolist() == [
        ["A", 2, 15, 5],
        ["A", 3, 15, 6],
        ["A", 4, 13, 7],
        ["A", 5, 13, 8],
        ["B", 1, 10, 0],
    ]
