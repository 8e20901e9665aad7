"""Where the jobs of a sweep run, and how many at once.

Hydra's launcher plugins give the names and keys. Their own code stops at the first job whose process dies, so
the workers are started through the libraries that they wrap.
"""

import os
import signal
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

from hydra.core.config_store import ConfigStore
from hydra_plugins.hydra_submitit_launcher.config import LocalQueueConf, SlurmQueueConf
from omegaconf import OmegaConf

from experiments.config.loader import short_errors
from experiments.sweeps.jobs import Job
from experiments.sweeps.workers import Outcomes, Start, Worker, run_apart, run_shared
from experiments.terminal import warn
from search.errors import InputError
from search.support.machine import allowed_cores

_KINDS = {
    "BasicLauncher": "basic",
    "JoblibLauncher": "joblib",
    "LocalLauncher": "local",
    "SlurmLauncher": "slurm",
}
_IN_TURN: dict[str, Any] = {"launcher": {"_target_": "BasicLauncher"}, "sweeper": {}, "env_set": {}}
_LONGEST_ARRAY = 1000  # within Slurm's default limit


def register_defaults() -> None:
    """Hydra's own would end a job for good after an hour. Its plugin must have stored them by now."""
    store = partial(ConfigStore.instance().store, group="hydra/launcher")
    store("submitit_local", LocalQueueConf(timeout_min=365 * 24 * 60))
    store("submitit_slurm", SlurmQueueConf(max_num_timeout=20))


def is_ours(hydra: dict[str, Any]) -> bool:
    """Whether hstar runs this sweeper and launcher itself."""
    return (
        _class_of(hydra["launcher"]["_target_"]) in _KINDS
        and _class_of(hydra["sweeper"]["_target_"]) == "BasicSweeper"
    )


def settings_of(files: dict[str, Any]) -> dict[str, Any]:
    """Those of Hydra's own settings that say where jobs run, resolved."""
    with short_errors():
        node = OmegaConf.create(files).hydra
        parts = {"launcher": node.launcher, "env_set": node.job.env_set, "sweeper": node.sweeper}
        return {name: OmegaConf.to_container(part, resolve=True) for name, part in parts.items()}


def _class_of(target: str) -> str:
    return target.rpartition(".")[2]


class Launcher:
    def __init__(self, files: dict[str, Any] | None) -> None:
        """`files` is a command's composed config. Without it, jobs run in this process."""
        hydra = settings_of(files) if files else _IN_TURN
        self._keys, self._environment = dict(hydra["launcher"]), hydra["env_set"]
        self._kind = _KINDS[_class_of(self._keys.pop("_target_"))]
        if self._kind == "joblib" and self._keys["timeout"]:
            raise InputError(
                "hstar has no use for hydra.launcher.timeout: give limits.seconds or train.seconds"
            )
        for key in ("nodes", "tasks_per_node"):
            if self._keys.get(key, 1) != 1:
                raise InputError(
                    f"a job is one process, so hydra.launcher.{key} must be 1; give it more threads"
                )
        if self._kind == "local" and sys.platform == "win32":
            raise InputError("submitit needs the signals of Unix; use hydra/launcher=joblib")
        self._most = max(hydra["sweeper"].get("max_batch_size") or 0, 0)  # Hydra takes -1 for no limit

    def run(self, jobs: Sequence[Job], root: Path) -> Outcomes:
        if self._kind == "slurm":
            count = len(jobs)
            if len(jobs := [job for job in jobs if not job.is_up_to_date()]) < count:
                warn(f"Keeping {count - len(jobs)} of {count} jobs; overwrite=true would submit them again.")
        if not jobs:
            return
        with patch.dict(os.environ, self._environment):
            if self._kind == "basic":
                yield from ((job, job.run(jobs_at_once=1)) for job in jobs)
            else:
                os.environ["PYTHONSAFEPATH"] = "1"  # or a user's experiments.py would stand in for ours
                threads = max(job.config.threads or self._keys.get("cpus_per_task") or 1 for job in jobs)
                yield from (self._on_slurm if self._kind == "slurm" else self._here)(jobs, threads, root)

    def _here(self, jobs: Sequence[Job], threads: int, root: Path) -> Outcomes:
        n_jobs = self._keys.get("n_jobs", -1)  # in joblib, -1 is all that fit and -2 one fewer
        fitting = n_jobs if n_jobs > 0 else max(allowed_cores() // threads + min(n_jobs + 1, 0), 1)
        at_once = min(fitting, len(jobs), self._most or fitting)
        os.environ.setdefault("OMP_NUM_THREADS", str(max(allowed_cores() // at_once, 1)))
        start = _in_processes if self._kind == "joblib" else self._submitter(self._keys, jobs, root)[0]
        return run_shared(jobs, start, at_once)

    def _on_slurm(self, jobs: Sequence[Job], threads: int, root: Path) -> Outcomes:
        keys = self._keys.copy()
        if not keys["cpus_per_gpu"]:  # sbatch refuses the two together
            keys["cpus_per_task"] = cores = keys["cpus_per_task"] or threads
            os.environ["SRUN_CPUS_PER_TASK"] = str(cores)  # srun 22.05 does not inherit it from sbatch
            os.environ.setdefault("OMP_NUM_THREADS", str(cores))
        start, logs = self._submitter(keys, jobs, root)
        size = self._most or _LONGEST_ARRAY
        for first in range(0, len(jobs), size):
            yield from run_apart(jobs[first : first + size], start, logs)

    def _submitter(self, keys: dict[str, Any], jobs: Sequence[Job], root: Path) -> tuple[Start, Path]:
        from experiments.sweeps.submission import log_folders, submit

        logs, of_a_task = log_folders(keys["submitit_folder"], root)
        warn(f"The output of the {jobs[0].config.stage} jobs goes to {logs}")
        return partial(submit, self._kind, keys | {"submitit_folder": of_a_task}), logs


def _in_processes(workers: Sequence[Worker]) -> list[str]:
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
