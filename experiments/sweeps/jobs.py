"""One job of a sweep, and the record in its folder of how it stands."""

import traceback
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from experiments.config import Config
from experiments.running import run_stage
from experiments.stages.catalogue import STAGES
from experiments.storage.files import write_text
from experiments.storage.manifests import FORMAT, JOB_SUFFIX
from experiments.storage.runs import Checked
from experiments.terminal import warn
from search.errors import InputError
from search.support.files import read_manifest, write_json

_REPLACING = ("overwrite", "retrain")


def of_the_work(typed: Mapping[str, str]) -> dict[str, str]:
    """The keys that two commands share if one goes on with the other's work."""
    return {key: text for key, text in typed.items() if key not in (*_REPLACING, "threads")}


@dataclass
class Job:
    name: str
    root: Path  # of its sweep
    folder: Path  # of its record; also of its outputs, if the command has an `out`
    config: Config
    sweep: str  # the whole command
    error: InputError | None = None  # why it cannot run
    training: "Job | None" = None  # the job that makes its model
    runner: Callable[[Config], object] | None = None  # in place of `run_stage`
    failure: str = ""  # why it failed, once it has

    @property
    def record(self) -> Path:
        return self.folder / (self.config.stage + JOB_SUFFIX)

    @property
    def traceback(self) -> Path:
        return self.folder / f"{self.config.stage}.error.txt"

    def plan(self) -> None:
        """If a stopped command was to replace this job's results, the same job still does."""
        with suppress(InputError, FileNotFoundError):  # a damaged record holds no work
            record = read_manifest(self.record, FORMAT)
            old, new = of_the_work(record["overrides"]), of_the_work(self.config.overrides)
            if record["status"] == "planned" and old == new and not self._replacing:
                self.config = replace(self.config, **record.get("replacing", {}))
        self._note("planned", replacing=self._replacing)

    def is_up_to_date(self) -> bool:
        """By its stage's own test, which runs nothing."""
        try:
            if not STAGES[self.config.stage].fills_store:
                run_stage(replace(self.config, check_only=True))
        except Exception as error:  # the job will meet any other again, and report it
            if isinstance(error, Checked) and error.args[0]:
                self._note("finished")
                return True
        return False

    def run(self, jobs_at_once: int = 1) -> None:
        warn(f"[{self.name}]")
        try:
            (self.runner or run_stage)(replace(self.config, jobs_at_once=jobs_at_once))
        except Exception as error:
            return self.fail(error)
        self._note("finished")

    def fail(self, error: BaseException) -> None:
        kind = "" if isinstance(error, InputError | OSError) else f"{type(error).__name__}: "
        self.failure = (kind + str(error)).partition("\n")[0] or type(error).__name__
        warn(f"hstar: the job {self.name} failed: {self.failure}")
        self._note("failed")
        write_text(self.traceback, "".join(traceback.format_exception(error)))

    @property
    def _replacing(self) -> dict[str, Any]:
        asked = {key: True for key in _REPLACING if getattr(self.config, key)}
        return asked and asked | {"launch": self.config.launch}

    def _note(self, status: str, **more: Any) -> None:
        facts = {"format": FORMAT, "stage": self.config.stage, "status": status, "message": self.failure}
        write_json(self.record, facts | more | self.config.origin | {"sweep": self.sweep})
        self.traceback.unlink(missing_ok=True)
