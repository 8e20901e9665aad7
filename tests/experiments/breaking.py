"""Breaks each stage twice at random moments, lets it finish, and holds what it leaves to an unbroken run.

    python -m tests.experiments.breaking FOLDER TRIALS [SEED [CASE ...]]

The commands run in forks of one warm process, so that every fault falls in their work and none in imports.
"""

import csv
import faulthandler
import json
import os
import random
import re
import resource
import shutil
import signal
import sys
import time
import traceback
from collections import Counter
from contextlib import chdir, redirect_stderr, redirect_stdout
from functools import partial
from itertools import count
from pathlib import Path

from experiments import cli
from experiments.storage.results import read_rows
from search.algorithms.external import search as external_search
from train.checkpoint import read_checkpoint

TRAIN = "train train.steps=40 train.checkpoint_seconds=1e-9 model.width=128 model.hidden=16"
TRAIN += " model.batch_size=512"
SOLVE = "solve heuristic=pdb heuristic.partition=4-4 instances=random:30"
CASES = {  # the last command of each is the one that is broken
    "distances": ["distances domain=puzzle8"],
    "pdb": ["pdb domain=puzzle8 heuristic.partition=4-4"],
    "train": [TRAIN],
    "further": [TRAIN, f"{TRAIN} train.steps=64"],
    "evaluate": ["evaluate domain=puzzle8 heuristic=manhattan"],
    "solve": [SOLVE],
    "external": ["solve heuristic=manhattan search=external search.folder=disk instances=random:3"],
    "report": [SOLVE, "report runs=o"],
    "reproduce": ["reproduce --config-dir=../own experiment=small"],
    "sweep": [f"{SOLVE} -m seed=0,1,2 first=5"],
}
_STEPS = [TRAIN, SOLVE, "evaluate heuristic=manhattan instances=$root/1/instances.csv"]
_STEPS += ["solve heuristic=learned heuristic.model=$root/0/model instances=random:3 label=learned"]
_TIMED = re.compile("second|rate$|speed|config|command|settings")
_WRITES = ("os.rename", "os.remove", "os.truncate", "os.rmdir")


def execute(command):
    stage, *words = command.split()
    with Path("../log").open("w") as log, redirect_stdout(log), redirect_stderr(log):
        return cli.run([stage, "store=store", "out=o", "threads=1", *words])


def forked(command, prepare=lambda: None, seconds=None):
    """The exit status; minus the signal if it was killed, and 70 after a traceback."""
    if not (child := os.fork()):
        try:
            faulthandler.dump_traceback_later(30, exit=True)
            prepare()
            os._exit(execute(command))
        except BaseException:
            traceback.print_exc()
            os._exit(70)
    if seconds is not None:
        time.sleep(seconds)
        os.kill(child, signal.SIGKILL)
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


def at_each_write(action):
    """Calls `action` with a running count, before a file is opened to be written, renamed or removed."""
    numbers = count()

    def hook(event, arguments):
        if event in _WRITES or (event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)):
            action(next(numbers))

    sys.addaudithook(hook)


def die_at(write):
    at_each_write(lambda number: number == write and os.kill(os.getpid(), signal.SIGKILL))


def cap_files(size):
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


def untimed(row):
    return {name: text for name, text in row.items() if not _TIMED.search(name)}


def contents():
    """Each file that is in view. Those that hold no timings come with what is in them."""
    found = {}
    for path in Path().rglob("[!.]*"):
        if path.is_file() and not re.search(r"\.lock|\.building|tfevents|\.jsonl|^disk", str(path)):
            found[path] = None
            if path.suffix == ".csv":
                found[path] = list(map(untimed, csv.DictReader(path.read_text().splitlines())))
            elif path.name in ("table.npy", "model.safetensors", "solutions.json"):
                found[path] = path.read_bytes()
    return found


def finished():
    """What must never be done again, told by its timings."""
    manifests = (path for path in Path().rglob("manifest.json") if ".building" not in str(path))
    folders = (path.parent for path in Path().rglob("solve.run.json"))
    rows = (json.dumps(row, sort_keys=True) for folder in folders for row in read_rows(folder))
    return {*map(Path.read_bytes, manifests), *rows}


def steps():
    return {path: read_checkpoint(path)[1]["step"] for path in Path().rglob("checkpoint.safetensors")}


class Case:
    """It works in the current folder, which must be empty."""

    def __init__(self, name):
        *before, self.command = CASES[name]
        assert all(execute(command) == 0 for command in before), Path("../log").read_text()
        shutil.rmtree("../start", ignore_errors=True)
        shutil.copytree(".", "../start")
        assert execute(self.command) == 0, Path("../log").read_text()
        self.whole = contents()
        self.reset()
        reading, writing = os.pipe()
        started = time.perf_counter()
        assert forked(self.command, partial(at_each_write, lambda _: os.write(writing, b"."))) == 0
        self.seconds, self.writes = time.perf_counter() - started, len(os.read(reading, 2**16))
        self.largest = max(path.stat().st_size for path in self.whole)

    def reset(self):
        for folder in Path().iterdir():
            shutil.rmtree(folder)
        shutil.copytree("../start", ".", dirs_exist_ok=True)

    def kill_at_a_time(self, rng):
        return forked(self.command, seconds=rng.uniform(0, self.seconds)) == -signal.SIGKILL

    def kill_at_a_write(self, rng):
        return forked(self.command, partial(die_at, rng.randrange(self.writes))) == -signal.SIGKILL

    def cap_file_size(self, rng):
        status = forked(self.command, partial(cap_files, int(400 + self.largest ** rng.uniform(0.5, 1))))
        assert status in (0, 1), status
        return status == 1

    def trial(self, faults, rng):
        """Yields the name of each fault that came before the command's end."""
        self.reset()
        for fault in [*faults, None]:
            done, reached = finished(), steps()
            if fault is None:
                assert forked(self.command) == 0, Path("../log").read_text()
            elif fault(rng):
                yield fault.__name__
            assert done <= finished()
            assert all(steps()[path] >= step for path, step in reached.items())
        now = contents()
        differing = [path for path in now | self.whole if now.get(path, 0) != self.whole.get(path, 0)]
        assert not differing, (self.command, differing)


def cases(root, names):
    external_search.CHECKPOINT_SECONDS = 0.005
    experiment = {"name": "small", "title": "small"}
    experiment["steps"] = [{"out": str(number), "run": step} for number, step in enumerate(_STEPS)]
    Path(root, "own/experiment").mkdir(parents=True)
    Path(root, "own/experiment/small.yaml").write_text(json.dumps(experiment))
    for name in names or CASES:
        Path(root, name).mkdir(exist_ok=True)
        with chdir(Path(root, name)):
            yield name, Case(name)


def main(root, trials, seed=0, *names):
    rng = random.Random(int(seed))
    for name, case in cases(root, names):
        faults, counts = (case.kill_at_a_write, case.kill_at_a_time, case.cap_file_size), Counter()
        for _ in range(int(trials)):
            counts.update(case.trial(rng.choices(faults, (3, 2, 1), k=2), rng))
        print(name, json.dumps(counts), flush=True)


if __name__ == "__main__":
    os.environ["OMP_NUM_THREADS"] = "1"  # a fork would wait for threads that it does not have
    main(*sys.argv[1:])
