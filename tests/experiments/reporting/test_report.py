import json
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from experiments.reporting.statistics.effort import branching_factor
from tests.experiments.fake_runs import fake_run

pytestmark = pytest.mark.usefixtures("no_figures")


@pytest.fixture
def summary(hstar, table):
    def summary(*columns):
        hstar("report")
        return {row["label"]: [row[name] for name in columns] for row in table("runs/summary.csv")}

    return summary


def test_a_capped_method_is_not_flattered(summary):
    fake_run("a", "A", [(4, 4, 10), (5, 5, 10), (None, 3, 1000)])
    fake_run("b", "B", [(4, 4, 20), (5, 5, 20), (9, 9, 500)])
    assert summary("solved", "attempted", "common", "generated") == {
        "A": ["2", "3", "2", "10"],
        "B": ["3", "3", "2", "20"],
    }


def test_optima_that_one_run_proved_judge_another(summary):
    fake_run("a", "exact", [(4, 4, 50), (8, 8, 50)], count=2)
    fake_run("b", "rough", [(4, 2, 10), (12, 6, 20)], count=2)
    assert summary("optimal_rate", "cost_ratio", "proved_gap") == {
        "exact": ["1", "1", "0"],
        "rough": ["0.5", "1.25", "1"],
    }


def test_runs_of_one_method_are_pooled_and_unfinished_ones_show(summary):
    fake_run("a0", "A", [(4, 4, 10)], count=1)
    fake_run("a1", "A", [(4, 4, 30)], count=1, seed=1)
    fake_run("b", "B", [], count=1)
    assert summary("runs", "solved", "generated") == {"A": ["2", "2", "20"], "B": ["1", "0", ""]}
    assert "Not finished: B with astar has tried 0 of 1" in Path("runs/report.md").read_text()


def test_a_run_that_has_only_begun(summary):
    fake_run("b", "B", [])
    assert summary("solved") == {"B": ["0"]}


def test_a_lower_bound_of_0_gives_no_gap(summary):
    fake_run("a", "A", [(4, 0, 10), (6, 3, 10)], count=2)
    fake_run("b", "B", [(4, 2, 10), (6, 3, 10)], count=2)
    cut = Path("runs/a/results.csv").read_text().replace("solved", "time_limit")
    fake_run("c", "C", [], count=2)
    Path("runs/c/results.csv").write_text(cut)
    assert summary("proved_gap", "cut_gap", "cut_cost") == {
        "A": ["", "", ""],
        "B": ["1", "", ""],
        "C": ["", "", "5"],
    }
    page = Path("runs/report.md").read_text()
    assert "inf" not in page and "nan" not in page and "has no gap" in page


def test_published_figures_stand_beside_ours_but_apart(hstar, table):
    fake_run("a", "ours", [(4, 4, 10)], domain="6x6 tiles (blank_last)", instances="deepcubea, first 100")
    hstar("report")
    page = Path("runs/report.md").read_text()
    assert "| DeepCubeA, first 100 (published) | batched weighted A\\* | 100/100 | 126.65 |" in page
    assert "It counts illegal moves" in page
    assert [row["label"] for row in table("runs/summary.csv")] == ["ours"]
    assert [row["mean_cost"] for row in table("runs/published.csv")] == ["126.65", "124.652"]


def test_branching_factor():
    """2 + 4 + 8 = 14; a path; and the textbook's 52 nodes at depth 5."""
    found = branching_factor(np.array([14.0, 7, 52, 3]), np.array([3.0, 7, 5, 1]))
    assert found == pytest.approx([2, 1, 1.92, 3], abs=0.005)


def test_a_method_is_not_judged_on_just_the_solutions_that_it_proved(summary):
    fake_run("a", "rough", [(4, 4, 10), (12, 6, 20), (20, 7, 20)])
    assert summary("optimal_rate", "cost_ratio") == {"rough": ["", ""]}
    fake_run("b", "capped", [(4, 4, 10), (8, 8, 20), (None, 7, 20)])
    assert summary("optimal_rate", "known_optima")["rough"] == ["0.5", "2"]
    assert "known for only 2 of the 3 instances of rough" in Path("runs/report.md").read_text()


def test_a_proof_outranks_a_listed_optimum(hstar, summary):
    Path("set.csv").write_text("state,optimal\n1 2 3 4 5 6 7 0 8,3\n")
    hstar("solve heuristic=manhattan search=astar instances=set.csv")
    assert summary("optimal_rate", "cost_ratio") == {"manhattan": ["1", "1"]}


def test_runs_before_and_after_an_edit_are_not_pooled(hstar, graph, summary):
    for h in (5, 1):
        Path("h.csv").write_text(f"node,h\nB,{h}\n")
        hstar(f"solve {graph} heuristic.path=h.csv state=B")
    assert sorted(summary("runs", "mean_h").values()) == [["1", "1"], ["1", "5"]]


def test_kept_rows_are_judged_by_the_tolerance_that_is_listed_now(hstar):
    for tolerance, matched in [("NA", 0), ("0.5", 2), ("", 0)]:
        Path("set.csv").write_text("state,optimal,tolerance\n" + f"1 2 3 4 5 6 7 0 8,0.7,{tolerance}\n" * 2)
        printed = hstar("solve heuristic=manhattan search=astar instances=set.csv out=runs/a")
        assert ("2 of 2 at the listed optimum" if matched else "id 1 lists 0.7, but") in printed
        assert ("Keeping" in printed) == (tolerance != "NA")


def test_a_run_that_went_on_elsewhere_names_both_machines_and_commits(hstar, summary, monkeypatch):
    for name in ("old", "new"):
        monkeypatch.setattr("experiments.storage.runs.hardware", lambda name=name: f"{name} node")
        monkeypatch.setattr("experiments.storage.runs.code_version", lambda name=name: name)
        hstar("solve heuristic=manhattan search=astar instances=random:2 threads=1 out=runs/a")
        results = Path("runs/a/results.csv")
        results.write_text("".join(results.read_text().splitlines(True)[:2]))
    assert summary("commit", "hardware") == {"manhattan": ["new, old", "new node and old node, threads=1"]}


def test_a_figure_joins_many_distances_in_groups(hstar, monkeypatch):
    drawn = []
    monkeypatch.setattr(
        "experiments.reporting.contents.drawings", lambda section, _: drawn.append(section) or ()
    )
    Path("edges.csv").write_text("from,to,cost\n" + "".join(f"{n + 1},{n},1\n" for n in range(999)))
    Path("h.csv").write_text("node,h\n" + "".join(f"{n},{n / 2}\n" for n in range(1000)))
    hstar("evaluate domain=graph domain.file=edges.csv domain.goal=0 heuristic.path=h.csv")
    hstar("report")
    rows = drawn[0].rows[["distance", "mean_h", "min_h", "max_h"]].to_numpy().tolist()
    assert rows == [[n + 2, n / 2 + 1, n / 2, n / 2 + 2] for n in range(0, 1000, 5)]


def test_the_tables_of_a_focal_bound_are_counted(hstar, summary):
    hstar("solve heuristic=manhattan search=focal search.bound=pdb instances=random:1")
    assert summary("bytes") == {"manhattan": ["30240"]}


def test_a_very_long_solution_is_read_back(summary):
    fake_run("a", "A", [(4, 4, 10)], count=1)
    header, row = Path("runs/a/results.csv").read_text().split()
    Path("runs/a/results.csv").write_text(f"{header},moves\n{row},{'U' * 200_000}\n")
    assert summary("solved") == {"A": ["1"]}


def test_a_row_in_both_the_journal_and_the_results_counts_once(summary, table):
    fake_run("a", "A", [(4, 4, 10), (5, 5, 30)], count=2)
    Path("runs/a/unfinished.jsonl").write_text(json.dumps(table("runs/a/results.csv")[0]))
    assert summary("solved", "generated") == {"A": ["2", "20"]}


def test_a_damaged_number_is_named(attempt):
    fake_run("a", "A", [(4, 4, 10)])
    Path("runs/a/results.csv").write_text("state,status,cost\ns,solved,four\n")
    assert "runs/a/results.csv is damaged" in attempt("report").err


def test_a_report_ends_in_a_job_that_ignores_sigterm(hstar):
    """As one under submitit does. Two tables are made by two processes."""
    for name in ("first", "second"):
        fake_run(name, "A", [(4, 4, 10)], count=1, instances=name)
    subprocess.run(
        [sys.executable, "-m", "experiments.cli", "report", "runs=runs", "threads=2"],
        preexec_fn=lambda: signal.signal(signal.SIGTERM, signal.SIG_IGN),
        check=True,
        timeout=120,
    )
    assert "second" in Path("runs/report.md").read_text()
