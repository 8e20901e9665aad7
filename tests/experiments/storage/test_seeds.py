"""Jobs that differ only in a seed that they do not use are run once, and counted once."""

from pathlib import Path

import pytest

from experiments.stages import solve

pytestmark = pytest.mark.usefixtures("no_figures")
SWEEP = "solve -m heuristic=manhattan search=astar search.weight=1,2 threads=1 out=runs"
OWN = """
from heuristics.formulas import manhattan

def own(domain):
    return manhattan(domain)
"""


@pytest.fixture
def searched(hstar, monkeypatch):
    """Runs a command, and returns how many of its jobs searched."""
    Path("set.txt").write_text("8 6 7 2 5 4 3 0 1\n1 2 3 4 5 6 7 0 8\n")
    calls, search_all = [], solve.search_all
    monkeypatch.setattr(solve, "search_all", lambda *given: calls.append(search_all(*given)))

    def searched(command):
        calls.clear()
        hstar(command)
        return len(calls)

    return searched


def test_a_fixed_set_is_solved_once_for_all_seeds(searched, hstar, table):
    assert searched(f"{SWEEP} instances=set.txt seed=0,1") == 2
    assert searched(f"{SWEEP} instances=set.txt seed=0,1,2") == 0
    for name in ("results.csv", "instances.csv", "solutions.json"):
        assert (
            len({path.read_text() for path in Path("runs").glob(f"search.weight=2+seed=[012]/{name}")}) == 1
        )
    assert len(list(Path("runs").glob("*/results.csv"))) == 6
    hstar("report")
    assert [(row["runs"], row["solved"]) for row in table("runs/summary.csv")] == [("1", "2")] * 2
    assert sorted(row["seed"] for row in table("runs/runs.csv")) == list("001122")
    assert searched(f"{SWEEP} instances=set.txt seed=1,2,0 overwrite=true") == 2


def test_damaged_results_are_not_copied(searched):
    searched(f"{SWEEP} instances=set.txt seed=0,1")
    for path in Path("runs").glob("*/results.csv"):
        path.write_text(path.read_text().replace("solved", "gave_up"))
    assert searched(f"{SWEEP} instances=set.txt seed=2,3") == 2


def test_random_instances_and_a_users_code_run_for_each_seed(searched, hstar, table):
    assert searched(f"{SWEEP} instances=random:2 seed=0,1") == 4
    Path("conf/heuristic").mkdir(parents=True)
    Path("conf/heuristic/own.yaml").write_text("name: own\n_target_: mine.own\n")
    Path("mine.py").write_text(OWN)
    assert searched(f"{SWEEP} -cd conf heuristic=own instances=set.txt seed=0,1 out=runs/own") == 4
    hstar("report threads=1")
    assert [row["runs"] for row in table("runs/summary.csv")] == ["2"] * 4
