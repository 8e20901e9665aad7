"""A slip, a false claim or a failure is reported, and costs no file and no digit."""

from pathlib import Path

import pytest

from experiments.api import Lab
from heuristics.formulas import manhattan
from search.errors import InputError
from search.heuristic import Heuristic
from search.result import Result, Status


@pytest.mark.parametrize("sweep", ["", "-m seed=0,1"])
@pytest.mark.parametrize(
    ("stage", "slip"),
    [
        ("solve instances=random:2", "heuristic.partition=4-5"),
        ("solve instances=random:2", "search.weight=-1"),
        ("solve instances=random:2", "device=banana"),
        ("evaluate", "heuristic.partition=4-5"),
        ("pdb", "heuristic.partition=4-5"),
    ],
)
def test_a_wrong_command_overwrites_nothing(hstar, attempt, stage, slip, sweep):
    def outputs():
        files = (path for path in Path("o").rglob("*.*") if path.is_file())
        return {
            path: path.read_bytes()
            for path in files
            if not path.name.endswith((".job.json", ".error.txt", ".lock"))
        }

    hstar(command := f"{stage} heuristic=pdb out=o {sweep}")
    before = outputs()
    assert attempt(command, slip, "overwrite=true").status == 1 and outputs() == before


def test_a_file_that_hstar_did_not_write_is_never_replaced(hstar, attempt, no_figures):
    Path("data").mkdir()
    Path("data/instances.csv").write_text(mine := "state\n1 2 3 4 5 6 7 0 8\n")
    solve = "solve heuristic=manhattan instances=data/instances.csv overwrite=true"
    assert "is not from a run of hstar" in attempt(solve, "out=data").err
    hstar(solve, "out=runs/a")
    for name in ("report.tex", "summary.csv"):
        Path("data", name).write_text(mine)
        assert f"data/{name} is not as a report of hstar wrote it" in attempt("report out=data").err
        assert Path("data", name).read_text() == mine and not Path("data/report.md").exists()
        Path("data", name).unlink()
    hstar("report out=data")
    (tex := Path("data/tables/1.tex")).write_text(tex.read_text().replace("manhattan", "Manhattan"))
    assert attempt("report out=data").status == 1 and "Manhattan" in Path("data/tables/1.tex").read_text()
    (kept := Path("runs/a/instances.csv")).write_text(kept.read_text().replace("state", "state "))
    hstar(solve, "out=runs/a")
    assert (
        len(list(Path("runs/a").glob("damaged-*.csv"))) == 1
        and Path("data/instances.csv").read_text() == mine
    )


@pytest.mark.parametrize("device", ["banana", "cuda:99"])
def test_a_device_that_is_not_there_is_refused(attempt, device):
    assert "device" in attempt(f"solve heuristic=learned state=1,2,3,4,5,6,7,0,8 device={device}").err
    with pytest.raises(InputError, match="device"):
        Lab(device=device).solve(state="1 2 3 4 5 6 7 0 8")
    assert not Path("runs").exists()


def test_a_whole_cost_keeps_every_digit(hstar, table):
    Path("g.csv").write_text(f"from,to,cost\nS,G,{10**15 + 3}\nS,A,{10**15}\nA,G,1\n")
    assert "proved optimal" not in hstar(
        "solve domain=graph domain.file=g.csv domain.goal=G state=S search=greedy out=o"
    )
    assert table("o/results.csv")[0]["cost"] == str(10**15 + 3)


def test_a_users_false_claim_is_refused_with_its_counterexample(attempt, store):
    lab = Lab(store=store, threads=1)

    def doubled(domain):
        base = manhattan(domain)
        return Heuristic("doubled", domain, function=lambda s: base(s) + 9 * (s[:, 0] == 4), admissible=True)

    def boastful(start, limits):
        return Result(status=Status.SOLVED, actions=(), cost=0.0, lower_bound=0.0)

    with pytest.raises(InputError, match="doubled is not admissible"):
        lab.solve(heuristic=doubled, state="1 2 3 4 5 6 7 0 8")
    with pytest.raises(InputError, match="goal"):
        lab.solve(heuristic="zero", search=boastful, state="1 2 3 4 5 6 7 0 8")


def test_a_checkout_needs_no_git(monkeypatch):
    from search.support.provenance import code_version, same_code

    with_git = code_version()
    monkeypatch.setenv("PATH", "")
    assert "+source." in (without := code_version.__wrapped__()) and same_code([with_git, without])


def test_a_killed_worker_of_a_report_is_an_error(hstar, attempt, monkeypatch):
    hstar("solve -m heuristic=manhattan instances=random:1,random:2 out=runs")
    monkeypatch.setattr(
        "experiments.reporting.contents.drawings", lambda section, _: __import__("os")._exit(9)
    )
    assert "a process of the report was killed" in attempt("report threads=2").err
