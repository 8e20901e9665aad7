"""Starting workers through submitit, on this machine or as a Slurm job array."""

import signal
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from itertools import takewhile
from pathlib import Path
from typing import Any

import submitit
from hydra_plugins.hydra_submitit_launcher.config import BaseQueueConf

from experiments.sweeps.workers import Worker
from search.errors import InputError

_OF_ANY_CLUSTER = {field.name for field in fields(BaseQueueConf)}
_PAUSED = ("SUSPENDED", "RESIZING")  # which submitit takes for ended


@dataclass
class _Requeued(submitit.helpers.Checkpointable):
    """Only a task of this class is requeued when its time is up."""

    worker: Worker

    def __call__(self) -> None:
        self.worker()


def log_folders(given: str, root: Path) -> tuple[Path, Path]:
    """That of all tasks, and the pattern for one task's. To Slurm and submitit, `%` and `\\` are not text."""

    def plain(path: Path) -> Path:
        return Path(*takewhile(lambda part: not {"%", "\\"} & set(part), path.expanduser().resolve().parts))

    pattern = plain(root) / ".submitit" / "%j" if given.endswith("/.submitit/%j") else Path(given)  # Hydra's
    return plain(pattern), pattern


def submit(cluster: str, keys: Mapping[str, Any], workers: Sequence[Worker]) -> list[str]:
    """`keys` are those of Hydra's launcher. Waits for all workers, and says where the errors of each are."""
    named = {key if key in _OF_ANY_CLUSTER else f"{cluster}_{key}": value for key, value in keys.items()}
    requeueing = {key: named.pop(key) for key in named.keys() & {"slurm_max_num_timeout"}}
    # Local tasks inherit this, so Ctrl-C gets no traceback from each. They end when the command does.
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT] if cluster == "local" else [])
    try:
        executor = submitit.AutoExecutor(named.pop("submitit_folder"), cluster, **requeueing)
        executor.update_parameters(**named)
        tasks = executor.submit_array([_Requeued(worker) for worker in workers])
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
