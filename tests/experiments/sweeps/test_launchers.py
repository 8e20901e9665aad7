"""Sweeps in real processes, which are really killed."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from experiments.storage.manifests import find_gaps
from experiments.storage.results import read_rows
from search.support.machine import allowed_cores
from tests.experiments.configs import compose
from tests.oracle import tile_distances

WATCHED = "solve -m --config-dir=own heuristic=manhattan search=watched"
UNTIMED = ("id", "state", "status", "cost", "moves", "generated", "lower_bound")


def as_in_a_terminal():
    os.setpgrp()
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # a background shell ignores it


@pytest.fixture
def start(attempt, tmp_path, store):
    """Starts a command in a folder whose own modules have the names of hstar's."""
    for group, name in (("search", "watched"), ("heuristic", "counted")):
        Path("own", group).mkdir(parents=True)
        target = f"tests.experiments.sweep_targets.{name}"
        Path("own", group, f"{name}.yaml").write_text(f"{{name: {name}, _target_: {target}}}")
    Path("conf").mkdir()
    for name in ("train.py", "search.py", "experiments.py", "conf/__init__.py", "conf/config.yaml"):
        Path(name).write_text("raise SystemExit('a file of the user was read')")
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[3])}
    started = []

    def start(command):
        stage, *words = command.split()
        program = [Path(sys.executable).with_name("hstar"), stage, f"store={store}", *words]
        with (tmp_path / f"log{len(started)}").open("w") as log:
            started.append(
                subprocess.Popen(
                    program, env=environment, stdout=log, stderr=log, preexec_fn=as_in_a_terminal
                )
            )
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.wait()


def until(condition, process):
    while not condition():
        assert process.poll() is None, Path("log0").read_text()
        time.sleep(0.01)


def outlive(processes):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            while process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.01)


def logged(name):
    return list(map(json.loads, Path(name).read_text().splitlines())) if Path(name).exists() else []


def rows_kept(folder):
    journal = Path(folder, "unfinished.jsonl")
    return journal.read_text().count("}") if journal.exists() else 0


def is_optimal(rows):
    return all(int(r["cost"]) == tile_distances(3, 3)[tuple(map(int, r["state"].split()))] for r in rows)


def test_a_training_sweep_killed_in_its_second_job_ends_as_an_unbroken_one(start, hstar):
    keys = (
        "train.steps=120 train.checkpoint_seconds=0.01 model.width=128 model.hidden=16 model.batch_size=512"
    )
    keys += " model.calibrate=false threads=1"
    process = start(f"train -m seed=3,4,5 {keys} out=broken")
    checkpoint, seen = Path("broken/seed=4/checkpoint.safetensors"), set()
    until(lambda: checkpoint.exists() and (seen.add(checkpoint.stat().st_mtime_ns) or len(seen) > 2), process)
    process.kill()
    process.wait()
    assert [(folder.name, gap["status"]) for folder, gap in find_gaps(Path("broken"))] == [
        ("seed=4", "planned"),
        ("seed=5", "planned"),
    ]
    first = Path("broken/seed=3/model/model.safetensors").stat().st_mtime_ns
    hstar(f"train -m seed=3,4,5 {keys} out=broken")
    assert Path("broken/seed=3/model/model.safetensors").stat().st_mtime_ns == first
    assert not find_gaps(Path("broken"))
    for seed in (3, 4, 5):
        hstar(f"train seed={seed} {keys} out=lone{seed}")
    swept, lone = (
        [Path(folder.format(seed), "model/model.safetensors").read_bytes() for seed in (3, 4, 5)]
        for folder in ("broken/seed={}", "lone{}")
    )
    assert swept == lone and len(set(swept)) == 3
    events = [
        len(list(Path(run).rglob("events.out.*"))) for run in ("broken/seed=3", "broken/seed=5", "lone5")
    ]
    assert events[0] == events[1] == events[2] > 0


def test_simultaneous_sweeps_build_their_table_once(start, table):
    keys = "solve -m --config-dir=own heuristic=counted search=idastar instances=random:3 store=new"
    processes = [start(f"{keys} seed=0,1"), start(f"{keys} seed=2,3")]
    assert [process.wait() for process in processes] == [0, 0]
    specs = [json.dumps(build["spec"]) for build in logged("builds")]
    assert len(specs) == len(set(specs)) == len(list(Path("new").rglob("table.npy"))) == 2
    results = [table(path) for path in Path("runs").rglob("results.csv")]
    assert len({rows[0]["state"] for rows in results}) == 4
    assert all(map(is_optimal, results))


@pytest.mark.parametrize("launcher", ["joblib", "submitit_local"])
def test_a_launcher_shares_the_cores_and_outlives_a_job_that_dies(start, hstar, table, launcher):
    keys = f"{WATCHED} instances=random:1"
    process = start(f"{keys} search.fate=live,die,raise,later hydra/launcher={launcher} out=o")
    assert process.wait() == 1
    gaps = {folder.name: gap["message"] for folder, gap in find_gaps(Path("o"))}
    died, raised = (
        "its process was killed, crashed or could not start",
        f"{Path(__file__).parents[1] / 'sweep_targets.py'}, line 22: ZeroDivisionError: on purpose",
    )
    assert gaps == {"search.fate=die": died, "search.fate=raise": raised}
    end = Path("log0").read_text().partition("2 of 4 jobs failed")[2]
    assert all(f"{name}: {message}" in end for name, message in gaps.items())
    assert "in watched" in Path("o/search.fate=raise/solve.error.txt").read_text()
    share = allowed_cores() // min(allowed_cores(), 4)
    assert {search["threads"] for search in logged("searches")} == {share}
    assert process.pid not in {search["pid"] for search in logged("searches")}
    hstar("solve heuristic=manhattan instances=random:1 out=lone")
    results = [table(path) for path in [*Path("o").glob("*/results.csv"), "lone/results.csv"]]
    assert [[row[name] for name in UNTIMED] for [row] in results] == 3 * [[results[2][0][n] for n in UNTIMED]]


def test_a_preempted_job_is_requeued_and_keeps_its_rows(start, table):
    Path("hold").touch()
    keys = "search.fate=wait instances=random:4 threads=1 overwrite=true"
    process = start(f"{WATCHED} {keys} hydra/launcher=submitit_local out=o")
    until(lambda: rows_kept("o") == 2, process)
    worker = psutil.Process(logged("searches")[0]["pid"])
    worker.send_signal(signal.SIGUSR2)  # what Slurm sends
    worker.wait()
    Path("hold").unlink()
    assert process.wait() == 0
    rows = table("o/results.csv")
    assert [search["state"] for search in logged("searches")] == [row["state"] for row in rows]
    assert [search["pid"] == worker.pid for search in logged("searches")] == [True, True, False, False]
    assert len(rows) == 4 and is_optimal(rows)


def test_a_killed_sweep_ends_its_workers_and_goes_on_with_other_threads(start, hstar, table):
    Path("hold").touch()
    keys = f"{WATCHED} search.fate=live,wait,later instances=random:4 out=o"
    process = start(f"{keys} threads=1 hydra/launcher=joblib hydra.launcher.n_jobs=1")
    until(lambda: rows_kept("o/search.fate=wait") == 2, process)
    family = psutil.Process(process.pid).children(recursive=True)
    workers = [member.pid for member in family if "popen_loky" in " ".join(member.cmdline())]
    assert workers == [logged("searches")[0]["pid"]]  # and none that is idle
    process.kill()
    process.wait()
    outlive(family)
    Path("hold").unlink()
    out = hstar(f"{keys} threads=2")
    assert "Keeping 4 of 4" in out and "Keeping 2 of 4 rows from an earlier run with threads=1" in out
    assert sorted(search["fate"] for search in logged("searches")) == 4 * ["later"] + 4 * ["live"] + 4 * [
        "wait"
    ]
    resumed, unbroken = (
        [[row[name] for name in UNTIMED] for row in table(f"o/search.fate={fate}/results.csv")]
        for fate in ("wait", "later")
    )
    assert resumed == unbroken
    manifest = json.loads(Path("o/search.fate=wait/solve.run.json").read_text())
    assert (manifest["threads"], manifest["earlier_threads"]) == (2, [1])


@pytest.mark.parametrize("launcher", ["joblib", "submitit_local"])
def test_ctrl_c_gets_one_line_and_leaves_no_process(start, launcher):
    Path("hold").touch()
    process = start(
        f"{WATCHED} search.fate=wait instances=random:4 threads=1 hydra/launcher={launcher} out=%t"
    )
    until(lambda: rows_kept("%t") == 2, process)
    family = psutil.Process(process.pid).children(recursive=True)
    os.killpg(process.pid, signal.SIGINT)
    outlive(family)  # before the command is reaped, as when a script reads its output to the end
    assert process.wait() == 130
    log = Path("log0").read_text()
    assert "Traceback" not in log and log.splitlines()[-1].startswith("hstar: interrupted")
    assert len(read_rows(Path("%t"))) == 2


@pytest.mark.parametrize(("device", "shares"), [("cuda", ["5", "7", "5"]), ("cuda:1", 3 * ["5,7"])])
def test_local_workers_share_out_the_visible_gpus(monkeypatch, attempt, device, shares):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "5,7")
    seen = []
    monkeypatch.setattr(
        "experiments.sweeps.launchers._in_processes",
        lambda workers: [seen.append(each.gpus) or "" for each in workers],
    )
    attempt(f"solve -m seed=0,1,2 device={device} hydra/launcher=joblib hydra.launcher.n_jobs=3")
    assert seen == shares


def test_a_job_keeps_to_the_cores_that_slurm_gave_it(monkeypatch):
    monkeypatch.setenv("SLURM_CPUS_ON_NODE", "1")
    assert compose("solve").cores == 1
