"""Whatever decides a result is part of its run: nothing stale is reused, and nothing unlike is pooled."""

import json
import shutil
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pytest

from experiments.api import Lab

RING = """
from search.domains.puzzle import Puzzle
STEP = 1
def apply(state, action):
    state[0] = (state[0] + (STEP if action == 0 else 11 - STEP)) % 11
def make_domain(step: int = 1):
    global STEP
    STEP = step
    return Puzzle(goal=[0], values=11, moves=["+", "-"], inverse=[1, 0], apply=apply)
"""
TOLLS = Path(__file__).parents[1] / "stored/9868e97/tolls.py"
OWN = """
import functools
import numpy as np
import helpers
from search.heuristic import Heuristic
SCALE = 1
class Counter:
    offset = 0
    def __call__(self, states):
        return (states != np.arange(1, 10) % 9).sum(axis=1) + self.offset
@functools.cache
def cached():
    return 0 * 1
def own(domain, extra=0):
    def values(states):
        from lazy import LATE
        return SCALE * helpers.passed(Counter()(states)) + extra + LATE + cached() + table
    table = np.loadtxt("table.txt")
    return Heuristic("own", domain, function=values)
def other(domain):
    return Heuristic("own", domain, function=lambda states: np.full(len(states), 7))
"""
PROJECT = {
    "mine.py": OWN,
    "helpers.py": "def passed(values):\n    return values + 0\n",
    "lazy.py": "LATE = 0\n",
    "table.txt": "0",
    "conf/heuristic/own.yaml": "_target_: mine.own\n",
    "one.txt": "1 2 3 4 5 6 7 0 8\n",
}
SOLVE = "solve -cd conf heuristic=own search=astar instances=one.txt threads=1"
TINY = "domain=tiles domain.rows=2 domain.cols=3 model.width=128 model.hidden=4 model.batch_size=64 threads=1"
TINY += " model.calibrate=false"


@pytest.fixture
def project(attempt, no_figures):
    for name, text in PROJECT.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


@pytest.fixture
def lab(attempt, store):
    return partial(Lab, store=store, threads=1)


def edit(path, old, new):
    assert old in Path(path).read_text()
    Path(path).write_text(Path(path).read_text().replace(old, new))


def test_the_jobs_of_a_sweep_do_not_share_a_domains_globals(hstar, table, lab):
    Path("ring.py").write_text(RING)
    hstar("solve -m domain=python domain.file=ring.py domain.step=1,5 state=5 out=o")
    assert [table(f"o/domain.step={step}/results.csv")[0]["cost"] for step in (1, 5)] == ["5", "1"]
    by_file = [lab({"name": "python", "file": "ring.py", "step": step}) for step in (1, 5)]
    exec(compile(RING, "ring.py", "exec"), scope := {})
    by_object = [lab(scope["make_domain"](step)) for step in (1, 5)]
    assert [each.solve(state="5").cost[0] for each in (*by_file, *by_object)] == [5, 1, 5, 1]


def test_two_folders_keep_their_own_modules_of_one_name(hstar, table):
    for folder, step in (("a", 1), ("b", 5)):
        Path(folder).mkdir()
        Path(folder, "consts.py").write_text(f"STEP = {step}\n")
        Path(folder, "ring.py").write_text(
            RING.replace("STEP = 1", "from consts import STEP").replace("= step", "+= 0")
        )
    hstar("solve -m domain=python domain.file=a/ring.py,b/ring.py state=5 out=o")
    assert [table(path)[0]["cost"] for path in sorted(Path("o").rglob("results.csv"))] == ["5", "1"]
    assert "consts" not in sys.modules


def test_an_array_that_a_domain_changes_reaches_its_kernels_and_tables(hstar, table, lab):
    shutil.copy(TOLLS, ".")
    hstar("evaluate -m domain=python domain.file=tolls.py domain.toll=10,2 heuristic=exact out=o")
    means = [float(table(f"o/domain.toll={toll}/quality.csv")[0]["mean_true"]) for toll in (10, 2)]
    assert means == pytest.approx([10 * 30 / 11, 2 * 30 / 11])
    exec(compile(TOLLS.read_text(), "tolls.py", "exec"), scope := {})
    dear, cheap = (lab(scope["make_domain"](toll), heuristic="exact", state="5") for toll in (10, 2))
    assert (dear.solve().cost[0], cheap.solve(limits={"nodes": 1}).lower_bound[0]) == (50, 10)


@pytest.mark.parametrize(
    ("file", "old", "new", "h"),
    [
        ("mine.py", "+ extra", "+ extra + 1", 3),
        ("mine.py", "SCALE = 1", "SCALE = 3", 6),
        ("mine.py", "offset = 0", "offset = 2", 4),
        ("mine.py", "extra=0", "extra=3", 5),
        ("mine.py", "0 * 1", "4 * 1", 6),
        ("helpers.py", "+ 0", "+ 5", 7),
        ("lazy.py", "0", "6", 8),
        ("table.txt", "0", "7", 9),
        ("conf/heuristic/own.yaml", "mine.own", "mine.other", 7),
        ("conf/heuristic/own.yaml", "mine.own", "heuristics.formulas.zero", 0),
    ],
)
def test_a_changed_heuristic_is_never_reused_or_pooled(project, hstar, attempt, table, file, old, new, h):
    hstar(f"{SOLVE} out=runs/first")
    edit(file, old, new)
    assert "was made with other settings" in attempt(f"{SOLVE} out=runs/first").err
    hstar(f"{SOLVE} seed=1 out=runs/second")
    hstar("report")
    assert sorted(float(row["mean_h"]) for row in table("runs/summary.csv")) == sorted([2, h])


def test_comments_and_code_that_is_not_used_change_nothing(project, hstar):
    hstar(f"{SOLVE} out=o")
    edit(
        "mine.py",
        "def own(domain, extra=0):",
        '# A note\ndef own(domain,\n  extra=0):\n    "Says what it is."',
    )
    edit("mine.py", "len(states), 7", "len(states), 8")
    assert "Keeping 1 of 1" in hstar(f"{SOLVE} out=o label=renamed")
    assert json.loads(Path("o/solve.run.json").read_text())["label"] == "renamed"


def test_lab_knows_a_target_or_a_function_by_what_it_is_now(project, lab):
    eight = lab(search="astar", instances="one.txt")
    assert eight.solve(heuristic={"_target_": "mine.own"}).h[0] == 2
    edit("mine.py", "SCALE = 1", "SCALE = 2")
    assert eight.solve(heuristic={"_target_": "mine.own"}).h[0] == 4
    level = np.ones(1)

    def constant(states):
        return np.full(len(states), level[0])

    first = eight.solve(heuristic=constant)
    level[0] = 5
    assert (first.h[0], eight.solve(heuristic=constant).h[0]) == (1, 5)
    assert sorted(eight.report().heuristic) == ["constant", "constant", "own", "own"]


def test_an_overwrite_that_was_stopped_is_finished_by_the_next_command(project, hstar, table, monkeypatch):
    hstar(command := f"{SOLVE} -m seed=0,1,2,3 out=runs")
    edit("mine.py", "SCALE = 1", "SCALE = 2")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("experiments.sweeps.jobs.warn", lambda line: line == "[seed=2]" and _interrupt())
        hstar(command, "overwrite=true")
    hstar("report")
    assert sorted((row["mean_h"], row["seeds"]) for row in table("runs/summary.csv")) == [
        ("2", "2, 3"),
        ("4", "0, 1"),
    ]
    assert hstar(command).count("Keeping") == 2
    hstar("report")
    assert [(row["mean_h"], row["runs"]) for row in table("runs/summary.csv")] == [("4", "4")]


def _interrupt():
    raise KeyboardInterrupt


def test_a_run_that_two_sweeps_made_counts_once(hstar, table, no_figures):
    hstar(command := "solve -m heuristic=manhattan,pdb instances=random:20 out=w")
    hstar(command, "seed=0,1,2")
    hstar(command, "seed=2", "shard=all/2")
    assert hstar("report runs=w").count("60/60") == 2
    assert sum(row["status"] == "repeat" for row in table("w/runs.csv")) == 6


def test_models_go_by_how_they_were_trained_and_not_by_their_words_or_paths(hstar, table, no_figures):
    Path("conf/experiment").mkdir(parents=True)
    for name, steps in (("short", 5), ("long", 16)):
        Path(f"conf/experiment/{name}.yaml").write_text(f"# @package _global_\ntrain: {{steps: {steps}}}")
        hstar(
            f"train,solve -m -cd conf +experiment={name} {TINY} seed=0,1 instances=random:2 out=runs/{name}"
        )
    hstar("report")
    rows = table("runs/summary.csv")
    assert [(row["train.steps"], row["seeds_used"]) for row in rows] == [("5", "2"), ("16", "2")]
    assert all(row["model_commit"] == row["commit"] for row in rows)
    for seed, name in enumerate("ab"):
        Path(f"runs/long/seed={seed}/model").rename(name)
    hstar(f"solve -m {' '.join(TINY.split()[:3])} heuristic.model=a,b instances=random:2 out=renamed")
    hstar("report runs=renamed")
    assert [(row["seeds"], row["label"]) for row in table("renamed/summary.csv")] == [
        ("0, 1", "learned model=*")
    ]


def test_a_chains_model_reaches_a_heuristic_inside_another(hstar, table):
    keys = "train.steps=1,2 heuristic=max heuristic.parts=[learned,manhattan] instances=random:1 out=o"
    hstar(f"train,solve -m {TINY} {keys}")
    runs = [json.loads(path.read_text()) for path in sorted(Path("o").rglob("solve.run.json"))]
    assert [model["settings"]["train.steps"] for run in runs for model in run["models"].values()] == [1, 2]


def set_free_memory(monkeypatch, megabytes):
    for module in "experiments.measuring.parallel", "search.algorithms.run":
        monkeypatch.setattr(f"{module}.free_megabytes", lambda: megabytes)
    monkeypatch.setattr("search.algorithms.run._SURELY_FREE", 0)


def test_an_instance_that_needs_more_than_its_share_of_memory_is_solved(hstar, table, monkeypatch):
    command = "solve heuristic=zero search=astar instances=random:4 threads=4"
    set_free_memory(monkeypatch, 20)
    hstar(f"{command} out=o")
    hstar(f"{command} limits.memory_mb=5 out=share")
    assert {row["status"] for row in table("o/results.csv")} == {"solved"}
    assert "memory_limit" in {row["status"] for row in table("share/results.csv")}


def test_a_row_that_ran_out_of_memory_is_solved_again_with_more(hstar, table, monkeypatch):
    command = "solve heuristic=zero search=astar instances=random:2 threads=2 out=o"
    set_free_memory(monkeypatch, 0.5)
    hstar(command)
    assert [(row["status"], row["memory_mb"]) for row in table("o/results.csv")] == 2 * [
        ("memory_limit", "0.5")
    ]
    assert "Keeping 2 of 2" in hstar(command)
    set_free_memory(monkeypatch, 500)
    hstar(command)
    assert [row["status"] for row in table("o/results.csv")] == ["solved", "solved"]


def test_threads_that_share_the_memory_do_not_narrow_a_search(hstar, table, monkeypatch, no_figures):
    """A batch of 100,000 makes up to 400,000 children of 24 bytes, and 16 of those need 147 MiB."""
    command = "solve heuristic=manhattan search=bwas search.batch_size=100000 instances=random:3"

    def solved(megabytes, keys):
        set_free_memory(monkeypatch, megabytes)
        said, rows = hstar(f"{command} {keys}"), table(keys.rpartition("=")[2] + "/results.csv")
        return said, [(row["moves"], row["generated"], row.get("memory_mb")) for row in rows]

    said, alone = solved(200, "threads=1 out=one")
    assert solved(200, "threads=4 out=four")[1] == alone and "short of memory" not in said
    said, narrowed = solved(100, "threads=4 out=o")
    assert "3 ran short of memory" in said and {row[2] for row in narrowed} == {"100"}
    hstar("report runs=o out=report")
    assert "ran short of memory on 3 instances" in Path("report/report.html").read_text("utf-8")
    assert "Keeping 3 of 3" in solved(100, "threads=4 out=o")[0]
    assert solved(200, "threads=4 out=o")[1] == alone


def test_a_copy_of_a_project_goes_by_its_own_files(project, hstar, attempt, monkeypatch, tmp_path_factory):
    edit("mine.py", '"table.txt"', '__file__.replace("mine.py", "table.txt")')
    hstar(command := f"{SOLVE} out=o")
    monkeypatch.chdir(shutil.copytree(".", tmp_path_factory.mktemp("copy") / "project"))
    assert "Keeping 1 of 1" in hstar(command)
    edit("table.txt", "0", "7")
    assert "the file table.txt has changed" in attempt(command).err


@pytest.mark.parametrize("build", ["lambda: np.loadtxt('table.txt')[None]", "lambda t=table: t[None]"])
def test_a_users_stored_table_follows_the_files_that_it_came_from(project, hstar, table, build):
    stored = f"table = source({{'own': 1}}, {build})[0][0]\n    return Heuristic"
    edit(
        "mine.py",
        'return Heuristic("own", domain, function=values',
        f'{stored}("own", domain, function=values',
    )
    edit("mine.py", "extra=0", "source, extra=0")
    hstar(f"{SOLVE} out=first")
    edit("table.txt", "0", "7")
    hstar(f"{SOLVE} out=second")
    assert [table(f"{out}/results.csv")[0]["h"] for out in ("first", "second")] == ["2", "9"]


def test_a_notebooks_seeds_share_a_row_though_it_names_its_lab_and_caches_a_file(project, lab):
    cell = """
import functools, numpy as np
@functools.cache
def offset():
    return np.loadtxt("table.txt")
def mine(states):
    return (states != lab.domain.goal).sum(axis=1) + offset()
for seed in range(2):
    lab = Lab(seed=seed)
    for again in range(2):
        lab.solve(heuristic=mine, search="astar", instances="one.txt", out=f"runs/{seed}")
"""
    exec(cell, {"Lab": lab})
    assert list(lab().report().seeds) == ["0, 1"]


@pytest.mark.parametrize(
    "slip",
    [
        *("search.widht=3", "heuristic.modle=a", "instances=none.csv", "trained.modle=a", "trained.model=a"),
        *("search.width=-3", "search.batch_size=0", "search=focal search.weight=0.5", "search.prune=all"),
    ],
)
def test_a_slip_in_a_later_stage_stops_a_chain_before_it_trains(attempt, slip):
    outcome = attempt(f"train,solve -m {TINY} seed=0,1 train.steps=1 instances=random:1 retrain=true {slip}")
    assert outcome.status == 1 and outcome.err.count("\n") == 1 and not Path("runs").exists()


@pytest.mark.parametrize("keys", ["instances=random:3 first=2", "-cd own experiment=few"])
def test_random_instances_of_a_chain_are_for_its_searches(hstar, table, keys):
    Path("own/experiment").mkdir(parents=True)
    Path("own/experiment/few.yaml").write_text("# @package _global_\ninstances: random:3\nfirst: 2")
    hstar(f"evaluate,solve heuristic=manhattan domain=tiles domain.rows=2 domain.cols=3 {keys} out=o")
    assert (table("o/quality.csv")[0]["states"], len(table("o/results.csv"))) == ("360", 2)


def test_a_chain_does_not_train_for_an_evaluation_without_optima(attempt):
    outcome = attempt(f"train,evaluate {TINY} train.steps=1 instances=random:1")
    assert "needs each instance's `optimal`" in outcome.err and not Path("runs").exists()


def test_a_parameter_that_hstars_own_key_would_hide_is_refused(project, hstar, attempt):
    edit("mine.py", "extra=0", "extra=0, name='a'")
    hstar(SOLVE)
    assert "heuristic.name is hstar's own key" in attempt(SOLVE, "heuristic.name=b").err


def test_a_heuristic_that_lab_made_is_the_same_when_it_is_made_again(lab, capsys):
    eight = lab(instances="random:1", search="idastar", out="o")
    for heuristic in [eight.heuristic("pdb"), eight.heuristic("pdb")]:
        eight.solve(heuristic=heuristic)
    assert "Keeping 1 of 1" in capsys.readouterr().out


def test_a_model_of_other_code_of_hstars_says_so(hstar, attempt, table, no_figures, monkeypatch):
    with monkeypatch.context() as patch:
        for module in ("folder", "session"):
            patch.setattr(f"train.run.{module}.code_version", lambda: "0.1.0+earlier.12345678")
        hstar(train := f"train {TINY} train.steps=1 out=runs/a")
    assert "hstar's code has changed: this was trained by 0.1.0+earlier" in attempt(train).err
    hstar(f"solve {' '.join(TINY.split()[:3])} heuristic.model=runs/a/model instances=random:1 out=runs/a")
    hstar("report")
    assert "earlier" in table("runs/summary.csv")[0]["model_commit"]
