"""Stages and the joblib launcher with what Windows has: no Unix modules, no fork, and no UTF-8 by default."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from experiments.storage.results import read_rows
from search.support.files import write_bytes

# Libraries choose by the platform's name, so on Linux they still need the modules that hstar is denied.
AT_EVERY_START = """
import builtins, multiprocessing, os, signal

def guarded(name, scope=None, *rest, plain=builtins.__import__, **keywords):
    ours = (scope or {}).get("__name__", "").split(".")[0] in ("search", "heuristics", "train", "experiments")
    if ours and name in ("resource", "fcntl", "pwd", "grp", "termios", "tty", "pty", "syslog"):
        raise ModuleNotFoundError(name)
    return plain(name, scope, *rest, **keywords)

builtins.__import__ = guarded
for name in "fork forkpty killpg setsid getpgid symlink mkfifo sched_getaffinity getloadavg".split():
    vars(os).pop(name, None)
for name in "pthread_sigmask alarm setitimer SIGALRM SIGUSR1 SIGUSR2".split():
    vars(signal).pop(name, None)
multiprocessing.set_start_method("spawn")
open(os.path.join(os.path.dirname(__file__), f"{os.getpid()}.started"), "w").close()
"""
COMMAND = (
    "train,evaluate,solve,report -m domain=puzzle8 seed=0,1 train.steps=2 model.calibrate=false "
    "instances=random:2 hydra/launcher=joblib hydra.launcher.n_jobs=2 threads=2 out=runs"
)


def test_a_sweep_trains_solves_and_reports(tmp_path, store):
    (site := tmp_path / "site").mkdir()
    (site / "sitecustomize.py").write_text(AT_EVERY_START)
    environment = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0", "PYTHONIOENCODING": "cp1252"}
    environment["PYTHONPATH"] = os.pathsep.join(map(str, (site, Path(__file__).parents[2])))
    command = [sys.executable, "-m", "experiments.cli", *COMMAND.split(), f"store={store}"]
    ended = subprocess.run(command, cwd=tmp_path, env=os.environ | environment, capture_output=True)
    assert ended.returncode == 0, ended.stderr.decode("cp1252")
    assert len(list(site.glob("*.started"))) >= 3  # the command, and the sweep's two workers
    statuses = [
        row["status"] for file in tmp_path.glob("runs/*/results.csv") for row in read_rows(file.parent)
    ]
    assert statuses == ["solved"] * 4 and (tmp_path / "runs/report.html").exists()
    assert not [path for path in tmp_path.rglob("*") if re.search(r'[<>:"|?*\\]|[. ]$', path.name)]


def test_a_report_does_not_run_a_script_again(tmp_path):
    """A spawned process imports the main module, and a user's script seldom guards against that."""
    (script := tmp_path / "script.py").write_text(
        "import multiprocessing\n"
        "from experiments.reporting.processes import results_of\n"
        "multiprocessing.set_start_method('spawn', force=True)\n"
        "print(results_of([int, float], cores=2))\n"
    )
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[2])}
    assert subprocess.check_output([sys.executable, script], env=environment, text=True) == "[0, 0.0]\n"


def test_a_file_that_is_being_read_is_replaced_once_it_is_closed(tmp_path, monkeypatch):
    def replace(draft, target, plain=Path.replace):
        if readers and readers.pop():
            raise PermissionError(13, "Access is denied", str(draft))
        return plain(draft, target)

    monkeypatch.setattr(Path, "replace", replace)
    monkeypatch.setattr("time.sleep", lambda seconds: None)
    path, readers = tmp_path / "results.csv", [True] * 3
    write_bytes(path, b"first")
    readers += [True] * 100
    with pytest.raises(PermissionError, match=r"results\.csv'$"):
        write_bytes(path, b"second")
    assert list(tmp_path.iterdir()) == [path] and path.read_bytes() == b"first"
