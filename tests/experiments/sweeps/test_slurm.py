"""Sweeps through submitit's Slurm executor, against stand-ins for Slurm's commands."""

import os
import re
import shutil
import sys
from pathlib import Path

import cloudpickle
import pytest
import submitit

from experiments.storage.manifests import find_gaps

SWEEP = "solve -m heuristic=manhattan hydra/launcher=submitit_slurm"
COMMANDS = {
    "sbatch": 'cat "$1" >> scripts; echo "Submitted batch job $$"',
    "srun": "",
    "sacct": 'echo "JobID|State|NodeList"',
}


@pytest.fixture
def submitted(attempt, monkeypatch, tmp_path):
    """The names of the jobs that reached the cluster, which runs them here unless their label is `killed`."""
    for name, script in COMMANDS.items():
        Path(name).write_text(f"#!/bin/sh\n{script}\n")
        Path(name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    names = []

    def done(task):
        function = cloudpickle.loads(task.paths.submitted_pickle.read_bytes()).function
        assert function.checkpoint().function is function  # or it would not be requeued
        [job] = function.jobs.values()
        names.append(job.name)
        if job.config.label != "killed":
            function()
        return True

    monkeypatch.setattr(submitit.SlurmJob, "done", done)
    return names


@pytest.mark.parametrize("out", ["out=o", ""])
def test_a_rerun_submits_only_the_jobs_that_have_work(submitted, attempt, table, out):
    def again(*words):
        submitted.clear()
        attempt(f"{SWEEP} instances=a.txt,random:2 {out}", *words)
        return submitted

    Path("a.txt").write_text("1 2 3 4 5 6 7 0 8")
    both = ["instances=a.txt", "instances=random:2"]
    assert again() == both and again() == []
    [results] = (path for path in Path().rglob("results.csv") if len(table(path)) == 2)
    results.write_text("".join(results.read_text().splitlines(keepends=True)[:2]))
    assert again() == both[1:] and len(table(results)) == 2 and again() == []
    assert again("overwrite=true") == both
    Path("a.txt").write_text("1 2 3 4 5 6 0 7 8")
    assert again() == both[:1]
    assert not list(Path().rglob("*.pkl")) and not list(Path().rglob("marks-*"))


def test_a_finished_job_is_not_taken_for_an_unfinished_one_on_new_inputs(submitted, hstar):
    Path("a.txt").write_text("1 2 3 4 5 6 7 0 8")
    hstar(f"{SWEEP} instances=a.txt")
    [record] = Path().rglob("solve.job.json")
    finished = record.read_bytes()
    Path("a.txt").write_text("1 2 3 4 5 6 0 7 8")
    hstar(f"{SWEEP} instances=a.txt")
    [newer] = (path for path in Path().rglob("results.csv") if ",2," in path.read_text().splitlines()[1][:12])
    shutil.rmtree(newer.parent)
    record.write_bytes(finished)  # as a job that is cancelled leaves it
    hstar(f"{SWEEP} instances=a.txt")
    assert len(submitted) == 3


def test_tables_are_built_for_another_store(submitted, hstar):
    for store in ("one", "other"):
        hstar(f"pdb -m domain=puzzle8 hydra/launcher=submitit_slurm out=o store={store}")
        assert len(list(Path(store).rglob("table.npy"))) == 2


def test_a_killed_job_fails_alone_and_arrays_keep_their_length(submitted, attempt):
    outcome = attempt(f"{SWEEP} label=killed,a,b,c instances=random:1 hydra.sweeper.max_batch_size=2 out=o")
    assert outcome.status == 1 and len(submitted) == 4
    [(folder, gap)] = find_gaps(Path("o"))
    assert folder.name == "label=killed" and "was killed" in gap["message"]
    assert "_log.err" in (folder / "solve.error.txt").read_text()
    assert Path("scripts").read_text().count("--array=0-1%2") == 2


@pytest.mark.parametrize(
    ("keys", "flags"),
    [("threads=3", ["--cpus-per-task=3"]), ("hydra.launcher.cpus_per_gpu=2", ["--cpus-per-gpu=2"])],
)
def test_the_script_asks_for_cores_once_and_has_no_pattern_of_the_users(submitted, hstar, keys, flags):
    hstar(f"{SWEEP} instances=random:1 hydra.launcher.gpus_per_task=1 {keys}", "out=o/50%_a&b %j")
    script = Path("scripts").read_text()
    assert re.findall(r"--cpus-per-\S+", script) == flags
    assert f"--output={Path('o').resolve()}/.submitit/%j/" in script and sys.executable in script
    assert Path("o/50%_a&b %j/results.csv").exists()
