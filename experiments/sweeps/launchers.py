"""Worker processes that take the jobs of a sweep in turn, so that each imports and loads its kernels once.

Hydra's launcher plugins give the names and keys. Their own code stops at the first job whose process dies, so
the workers are started through the libraries that they wrap.

A worker begins with a job of its own. It takes another by renaming that job's mark in a shared folder, and
adds a mark when a job ends. So the marks tell which job a dead worker had, and where a requeued one was.
"""

import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import takewhile
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import psutil
from hydra.core.config_store import ConfigStore
from hydra.core.plugins import Plugins
from hydra_plugins.hydra_submitit_launcher.config import BaseQueueConf, LocalQueueConf, SlurmQueueConf

from experiments.storage.files import write_text
from experiments.sweeps.jobs import Job
from experiments.terminal import warn
from search.errors import InputError
from search.support.machine import allowed_cores

LAUNCHERS = ("BasicLauncher", "JoblibLauncher", "LocalLauncher", "SlurmLauncher")  # that hstar runs itself
_DIED = "its process was killed, crashed or could not start"
_PAUSED = ("SUSPENDED", "RESIZING")  # which submitit takes for ended
_LONGEST_ARRAY = 1000  # within Slurm's default limit

Plugins.instance()  # which stores Hydra's own defaults. They would end a job for good after an hour
ConfigStore.instance().store("submitit_local", LocalQueueConf(timeout_min=365 * 24 * 60), "hydra/launcher")
ConfigStore.instance().store("submitit_slurm", SlurmQueueConf(max_num_timeout=20), "hydra/launcher")


@dataclass(frozen=True)
class Worker:
    marks: Path
    at_once: int
    parent: int | None  # the command's process, if the worker is to end with it
    number: int  # of its first job
    jobs: dict[int, Job]
    gpus: str | None  # those that it may use, as CUDA_VISIBLE_DEVICES lists them
    cwd: Path = field(default_factory=Path.cwd)

    def __call__(self) -> None:
        os.chdir(self.cwd)
        if self.gpus is not None:
            os.environ["CUDA_VISIBLE_DEVICES"] = self.gpus
        if self.parent:
            threading.Thread(target=self._end_with_parent, daemon=True).start()
        for number, job in self.jobs.items():
            with suppress(FileNotFoundError):  # another worker has it, or this one had before it was requeued
                (self.marks / f"{number}.waiting").rename(self.marks / f"{number}.{self.number}")
            if self.has(number) and not (ended := self.marks / f"{number}.ended").exists():
                job.run(self.at_once)
                write_text(ended, job.failure)

    def has(self, number: int) -> bool:
        return number == self.number or (self.marks / f"{number}.{self.number}").exists()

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


class Launcher:
    def __init__(self, settings: dict[str, Any]) -> None:
        """`settings` are Hydra's, of the launcher and the sweeper."""
        self._keys = settings["launcher"].copy()
        self._kind = kind = self._keys.pop("_target_").split(".")[-1].removesuffix("Launcher").lower()
        if kind == "joblib" and self._keys["timeout"]:
            raise InputError("hydra.launcher.timeout is of no use here: give limits.seconds or train.seconds")
        for key in (key for key in ("nodes", "tasks_per_node") if self._keys.get(key, 1) != 1):
            raise InputError(f"a job is one process, so hydra.launcher.{key} must be 1; give it more threads")
        if kind == "local" and sys.platform == "win32":
            raise InputError("submitit needs the signals of Unix; use hydra/launcher=joblib")
        self._most = max(settings["sweeper"].get("max_batch_size") or 0, 0)  # Hydra takes -1 for no limit

    def run(self, jobs: list[Job], root: Path) -> None:
        keys, count = self._keys.copy(), len(jobs)
        if self._kind == "slurm" and len(jobs := [job for job in jobs if not job.is_up_to_date()]) < count:
            warn(f"Keeping {count - len(jobs)} of {count} jobs; overwrite=true would submit them again.")
        if not jobs:
            return
        threads = max(job.config.threads or keys.get("cpus_per_task") or 1 for job in jobs)
        if (logs := keys.get("submitit_folder")) is not None:
            is_default = logs.endswith("/.submitit/%j")  # which lies in a folder of Hydra's
            keys["submitit_folder"] = logs = _plain(root) / ".submitit" / "%j" if is_default else Path(logs)
            _plain(logs).mkdir(parents=True, exist_ok=True)
            warn(f"The output of the {jobs[0].config.stage} jobs goes to {_plain(logs)}")
        start = _in_processes if self._kind == "joblib" else partial(_submit, self._kind, keys)
        with patch.dict(os.environ, PYTHONSAFEPATH="1"):  # or a user's experiments.py would stand in for ours
            if self._kind == "slurm":
                if not keys["cpus_per_gpu"]:  # sbatch refuses the two together
                    keys["cpus_per_task"] = cores = keys["cpus_per_task"] or threads
                    os.environ["SRUN_CPUS_PER_TASK"] = str(cores)  # srun 22.05 does not inherit it
                    os.environ.setdefault("OMP_NUM_THREADS", str(cores))
                return _share_out(jobs, start, [None] * (self._most or _LONGEST_ARRAY), _plain(logs))
            n_jobs = keys.get("n_jobs", -1)  # in joblib, -1 is all that fit and -2 one fewer
            fitting = n_jobs if n_jobs > 0 else max(allowed_cores() // threads + min(n_jobs + 1, 0), 1)
            at_once = min(fitting, len(jobs), self._most or fitting)
            os.environ.setdefault("OMP_NUM_THREADS", str(max(allowed_cores() // at_once, 1)))
            gpus: list[Any] = [None] * at_once
            if (devices := {job.config.device for job in jobs}) != {"cpu"}:
                from heuristics.networks.devices import gpu_shares  # torch takes a second to import

                gpus = gpu_shares(devices, at_once)
            _share_out(jobs, start, gpus, None)


def _share_out(jobs: list[Job], start: Callable[..., Any], gpus: list[Any], shared: Path | None) -> None:
    """A worker for each of `gpus`, and new ones while jobs are left. On a cluster, each runs one job."""
    left, (at_once, parent) = dict(enumerate(jobs)), (1, None) if shared else (len(gpus), os.getpid())
    while left:
        with TemporaryDirectory(prefix="marks-", dir=shared, ignore_cleanup_errors=True) as folder:
            marks, spare = Path(folder), [] if shared else list(left)[at_once:]
            for number in spare:
                (marks / f"{number}.waiting").touch()
            firsts, worker_of = zip(left, gpus, strict=False), partial(Worker, marks, at_once, parent)
            workers = [worker_of(first, {n: left[n] for n in (first, *spare)}, own) for first, own in firsts]
            for worker, last_words in zip(workers, start(workers), strict=True):
                for number in filter(worker.has, worker.jobs):
                    if (ended := marks / f"{number}.ended").exists():  # the worker ran a copy of the job
                        left.pop(number).failure = ended.read_text("utf-8")
                    else:
                        left.pop(number).fail(InputError(f"{_DIED}\n{last_words}"))


def _plain(path: Path) -> Path:
    """Up to the first `%` or `\\`, which Slurm and submitit read as patterns."""
    return Path(*takewhile(lambda part: not {"%", "\\"} & set(part), path.expanduser().resolve().parts))


def _submit(cluster: str, keys: dict[str, Any], workers: list[Worker]) -> list[str]:
    """`keys` are those of Hydra's launcher. Waits for all workers, and says where the errors of each are."""
    import submitit

    named = {key if hasattr(BaseQueueConf, key) else f"{cluster}_{key}": value for key, value in keys.items()}
    requeueing = {key: named.pop(key) for key in named.keys() & {"slurm_max_num_timeout"}}
    # Local tasks inherit this, so Ctrl-C gets no traceback from each. They end when the command does.
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT] if cluster == "local" else [])
    try:
        executor = submitit.AutoExecutor(named.pop("submitit_folder"), cluster, **requeueing)
        executor.update_parameters(**named)
        tasks = executor.submit_array([*workers])
    except (RuntimeError, ValueError, NameError) as error:  # the last is for an unknown key
        raise InputError(f"the launcher failed: {error}") from error
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
    for task in tasks:
        while not task.done() or (not task.paths.result_pickle.exists() and task.state in _PAUSED):
            time.sleep(0.1 if cluster == "local" else 1)
        for spent in task.paths.folder.glob(f"{task.job_id}_*.pkl"):
            spent.unlink()
    return [f"Its last words are in {task.paths.stderr}" for task in tasks]


def _in_processes(workers: list[Worker]) -> list[str]:
    """Each has a pool of its own, since a pool kills all its processes when one dies."""
    from joblib.externals.loky import ProcessPoolExecutor

    pools = [ProcessPoolExecutor(max_workers=1) for _ in workers]
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)  # which they inherit: Ctrl-C is for the command
    try:
        futures = [pool.submit(worker) for pool, worker in zip(pools, workers, strict=True)]
        signal.signal(signal.SIGINT, handler)
        return [str(future.exception()) for future in futures]
    finally:
        for pool in pools:
            pool.shutdown(kill_workers=True)
        for thread in threading.enumerate():
            if thread.name == "QueueFeederThread":  # it frees a pool's semaphores, or loky warns of a leak
                thread.join(1)
