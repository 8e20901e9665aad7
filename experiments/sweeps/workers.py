"""Processes that take the jobs of a sweep in turn, so that each imports and loads its kernels once.

A worker takes a job by renaming its mark in a shared folder, and adds another when the job ends. That shares
out the jobs, tells which one a dead worker had, and tells a requeued worker where it was.
"""

import os
import shutil
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import psutil

from experiments.storage.files import write_text
from experiments.sweeps.jobs import Job
from search.errors import InputError

Start = Callable[[Sequence["Worker"]], list[str]]  # waits for the workers, and says how each ended


@dataclass(frozen=True)
class Worker:
    number: int
    jobs: Mapping[int, Job]
    marks: Path
    at_once: int = 1
    parent: int | None = None  # the command's process, if the worker is to end with it
    gpus: str | None = None  # those that it may use, as CUDA_VISIBLE_DEVICES lists them
    cwd: Path = field(default_factory=Path.cwd)

    def __call__(self) -> None:
        os.chdir(self.cwd)
        if self.gpus is not None:
            os.environ["CUDA_VISIBLE_DEVICES"] = self.gpus
        if self.parent:
            threading.Thread(target=self._end_with_parent, daemon=True).start()
        for number, job in self.jobs.items():
            taken, ended = self.marks / f"{number}.{self.number}", self.marks / f"{number}.ended"
            with suppress(FileNotFoundError):  # another worker has it, or this one had before it was requeued
                (self.marks / f"{number}.waiting").rename(taken)
            if taken.exists() and not ended.exists():
                job.run(self.at_once)
                write_text(ended, job.failure)

    def checkpoint(self) -> object:
        """submitit requeues a task that has this method, when its time is up."""
        from submitit.helpers import DelayedSubmission

        return DelayedSubmission(self)

    def _end_with_parent(self) -> None:
        with suppress(psutil.NoSuchProcess):
            parent = psutil.Process(self.parent)
            while parent.status() != psutil.STATUS_ZOMBIE:  # `wait` would go on until something reaps it
                time.sleep(0.1)
        os._exit(1)


def run_shared(jobs: Sequence[Job], start: Start, at_once: int) -> None:
    """On this machine. New workers take over if all die."""
    waiting = dict(enumerate(jobs))
    while waiting:
        with tempfile.TemporaryDirectory(prefix="hstar-", ignore_cleanup_errors=True) as folder:
            marks, shares = _listed(Path(folder), waiting), _gpu_shares(jobs, min(at_once, len(waiting)))
            workers = [Worker(n, waiting, marks, at_once, os.getpid(), gpus) for n, gpus in enumerate(shares)]
            ends = start(workers)
            takers = {int(mark.stem): int(mark.suffix[1:]) for mark in marks.glob("*.[0-9]*")}
            for number, taker in sorted((takers or dict.fromkeys(waiting, 0)).items()):  # none could start
                _collect(waiting.pop(number), marks / f"{number}.ended", ends[taker])


def run_apart(jobs: Sequence[Job], start: Start, shared: Path) -> None:
    """A worker for each job, on any machine that sees `shared`. They outlive the command."""
    shared.mkdir(parents=True, exist_ok=True)
    marks = _listed(Path(tempfile.mkdtemp(prefix="marks-", dir=shared)), range(len(jobs)))
    ends = start([Worker(number, {number: job}, marks) for number, job in enumerate(jobs)])
    for number, job in enumerate(jobs):
        _collect(job, marks / f"{number}.ended", ends[number])
    shutil.rmtree(marks)


def _listed(marks: Path, numbers: Iterable[int]) -> Path:
    for number in numbers:
        (marks / f"{number}.waiting").touch()
    return marks


def _gpu_shares(jobs: Sequence[Job], workers: int) -> list[str | None]:
    """The workers take the visible GPUs in turn, unless a job names its own by number."""
    if (devices := {job.config.device for job in jobs}) == {"cpu"}:
        return [None] * workers
    import torch

    visible = os.environ.get("CUDA_VISIBLE_DEVICES", ",".join(map(str, range(torch.cuda.device_count()))))
    gpus = visible.split(",") if devices <= {"cpu", "cuda"} else [visible]
    return [gpus[number % len(gpus)] for number in range(workers)]


def _collect(job: Job, ended: Path, end: str) -> None:
    """A worker ran a copy of the job, so its failure is read from the mark."""
    if ended.exists():
        job.failure = ended.read_text("utf-8")
    else:
        died = InputError("its process was killed, crashed or could not start")
        died.add_note(end)
        job.fail(died)
