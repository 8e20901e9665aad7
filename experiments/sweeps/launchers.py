"""Where the jobs of a sweep run, and how many at once.

Hydra's launcher plugins give the names and keys. Their own code stops at the first job whose process dies, so
the workers are started through the libraries that they wrap.
"""

import os
import signal
import sys
import time
from collections.abc import Sequence
from dataclasses import fields
from functools import partial
from itertools import takewhile
from pathlib import Path
from typing import Any
from unittest.mock import patch

from hydra.core.config_store import ConfigStore
from hydra_plugins.hydra_submitit_launcher.config import BaseQueueConf, LocalQueueConf, SlurmQueueConf
from omegaconf import OmegaConf

from experiments.config.loader import short_errors
from experiments.sweeps.jobs import Job
from experiments.sweeps.workers import Worker, run_apart, run_shared
from experiments.terminal import warn
from search.errors import InputError
from search.support.machine import allowed_cores

_OURS = ("BasicLauncher", "JoblibLauncher", "LocalLauncher", "SlurmLauncher")
_OF_ANY_CLUSTER = {field.name for field in fields(BaseQueueConf)}
_PAUSED = ("SUSPENDED", "RESIZING")  # which submitit takes for ended
_LONGEST_ARRAY = 1000  # within Slurm's default limit


def register_defaults() -> None:
    """Hydra's own would end a job for good after an hour. Its plugin must have stored them by now."""
    store = partial(ConfigStore.instance().store, group="hydra/launcher")
    store("submitit_local", LocalQueueConf(timeout_min=365 * 24 * 60))
    store("submitit_slurm", SlurmQueueConf(max_num_timeout=20))


def is_ours(hydra: dict[str, Any]) -> bool:
    """Whether hstar runs this sweeper and launcher itself."""
    launcher, sweeper = (hydra[part]["_target_"].rpartition(".")[2] for part in ("launcher", "sweeper"))
    return launcher in _OURS and sweeper == "BasicSweeper"


def settings_of(files: dict[str, Any]) -> dict[str, Any]:
    """Those of Hydra's own settings that say where jobs run, resolved."""
    with short_errors():
        node = OmegaConf.create(files).hydra
        parts = {"launcher": node.launcher, "env_set": node.job.env_set, "sweeper": node.sweeper}
        return {name: OmegaConf.to_container(part, resolve=True) for name, part in parts.items()}


def in_turn(jobs: Sequence[Job], root: Path) -> None:
    """In this process."""
    for job in jobs:
        job.run()


class Launcher:
    def __init__(self, files: dict[str, Any]) -> None:
        """`files` is a command's composed config."""
        self._keys = (hydra := settings_of(files))["launcher"]
        self._kind = self._keys.pop("_target_").rpartition(".")[2].removesuffix("Launcher").lower()
        if self._kind == "joblib" and self._keys["timeout"]:
            raise InputError("hydra.launcher.timeout is of no use here: give limits.seconds or train.seconds")
        for key in (key for key in ("nodes", "tasks_per_node") if self._keys.get(key, 1) != 1):
            raise InputError(f"a job is one process, so hydra.launcher.{key} must be 1; give it more threads")
        if self._kind == "local" and sys.platform == "win32":
            raise InputError("submitit needs the signals of Unix; use hydra/launcher=joblib")
        self._most = max(hydra["sweeper"].get("max_batch_size") or 0, 0)  # Hydra takes -1 for no limit

    def __call__(self, jobs: Sequence[Job], root: Path) -> None:
        if self._kind == "slurm":
            count = len(jobs)
            if len(jobs := [job for job in jobs if not job.is_up_to_date()]) < count:
                warn(f"Keeping {count - len(jobs)} of {count} jobs; overwrite=true would submit them again.")
        if self._kind == "basic" or not jobs:
            return in_turn(jobs, root)
        keys = self._keys.copy()
        threads = max(job.config.threads or keys.get("cpus_per_task") or 1 for job in jobs)
        if (logs := keys.get("submitit_folder")) is not None:
            is_default = logs.endswith("/.submitit/%j")  # which lies in a folder of Hydra's
            keys["submitit_folder"] = logs = _plain(root) / ".submitit" / "%j" if is_default else Path(logs)
            warn(f"The output of the {jobs[0].config.stage} jobs goes to {_plain(logs)}")
        with patch.dict(os.environ, PYTHONSAFEPATH="1"):  # or a user's experiments.py would stand in for ours
            (self._on_slurm if self._kind == "slurm" else self._here)(jobs, threads, keys)

    def _here(self, jobs: Sequence[Job], threads: int, keys: dict[str, Any]) -> None:
        n_jobs = keys.get("n_jobs", -1)  # in joblib, -1 is all that fit and -2 one fewer
        fitting = n_jobs if n_jobs > 0 else max(allowed_cores() // threads + min(n_jobs + 1, 0), 1)
        at_once = min(fitting, len(jobs), self._most or fitting)
        os.environ.setdefault("OMP_NUM_THREADS", str(max(allowed_cores() // at_once, 1)))
        run_shared(
            jobs, _in_processes if self._kind == "joblib" else partial(_submit, "local", keys), at_once
        )

    def _on_slurm(self, jobs: Sequence[Job], threads: int, keys: dict[str, Any]) -> None:
        if not keys["cpus_per_gpu"]:  # sbatch refuses the two together
            keys["cpus_per_task"] = cores = keys["cpus_per_task"] or threads
            os.environ["SRUN_CPUS_PER_TASK"] = str(cores)  # srun 22.05 does not inherit it from sbatch
            os.environ.setdefault("OMP_NUM_THREADS", str(cores))
        start, size = partial(_submit, "slurm", keys), self._most or _LONGEST_ARRAY
        for first in range(0, len(jobs), size):
            run_apart(jobs[first : first + size], start, _plain(keys["submitit_folder"]))


def _plain(path: Path) -> Path:
    """Up to the first `%` or `\\`, which Slurm and submitit read as patterns."""
    return Path(*takewhile(lambda part: not {"%", "\\"} & set(part), path.expanduser().resolve().parts))


def _submit(cluster: str, keys: dict[str, Any], workers: Sequence[Worker]) -> list[str]:
    """`keys` are those of Hydra's launcher. Waits for all workers, and says where the errors of each are."""
    import submitit

    named = {key if key in _OF_ANY_CLUSTER else f"{cluster}_{key}": value for key, value in keys.items()}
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
