"""One job of a sweep, and the record in its folder of how it stands."""

import traceback
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from experiments.config import Config
from experiments.stages import STAGES, run_stage
from experiments.storage.files import write_text
from experiments.storage.runs import FORMAT, JOB_SUFFIX, Checked
from experiments.terminal import warn
from search.errors import InputError
from search.support.files import read_manifest, write_json

_TRACEBACK = ".error.txt"


@dataclass(frozen=True)
class Job:
    name: str
    folder: Path  # of its record; also of its outputs, if the command has an `out`
    config: Config
    sweep: str  # the whole command

    @property
    def record(self) -> Path:
        return self.folder / (self.config.stage + JOB_SUFFIX)

    @property
    def traceback(self) -> Path:
        return self.folder / (self.config.stage + _TRACEBACK)

    def plan(self) -> None:
        if not self._finished():
            self._note("planned")

    def is_up_to_date(self) -> bool:
        """Whether it finished, its files are untouched since, and its stage finds the same inputs."""
        record = self._finished()
        if STAGES[self.config.stage].fills_store:
            return False
        if not record.get("files") or record["threads"] != self.config.threads:
            return False
        with suppress(Exception):  # which the job will meet again, and report
            try:
                if _stamps(map(Path, record["files"])) == record["files"]:
                    run_stage(replace(self.config, check_only=True))
            except Checked as checked:
                return str(checked.args[0]) in record["files"]  # other inputs may mean another folder
        return False

    def run(self, *, jobs_at_once: int, requeued: bool) -> str:
        """Returns why it failed, or nothing."""
        warn(f"[{self.name}]")
        overwrite = self.config.overwrite and not requeued  # what lies there now is its own work
        try:
            folder = run_stage(replace(self.config, jobs_at_once=jobs_at_once, overwrite=overwrite))
        except Exception as error:
            return self.fail(error)
        files = [*folder.glob("[!.]*"), *folder.glob("model/*")] if folder else []
        outputs = (path for path in files if not path.name.endswith((JOB_SUFFIX, _TRACEBACK)))
        self._note("finished", files=_stamps(outputs), threads=self.config.threads)
        return ""

    def fail(self, error: BaseException) -> str:
        kind = "" if isinstance(error, InputError | OSError) else f"{type(error).__name__}: "
        message = (kind + str(error)).partition("\n")[0] or type(error).__name__
        warn(f"hstar: the job {self.name} failed: {message}")
        self._note("failed", message)
        write_text(self.traceback, "".join(traceback.format_exception(error)))
        return message

    def _finished(self) -> dict[str, Any]:
        """Its record, if that says so and still counts."""
        with suppress(InputError, FileNotFoundError):  # a damaged record holds no work
            record = read_manifest(self.record, FORMAT)
            if record.get("status") == "finished" and not self.config.overwrite:
                return record
        return {}

    def _note(self, status: str, message: str = "", **more: Any) -> None:
        facts = {"format": FORMAT, "stage": self.config.stage, "status": status, "message": message, **more}
        write_json(self.record, facts | self.config.origin | {"sweep": self.sweep})
        self.traceback.unlink(missing_ok=True)


def _stamps(paths: Iterable[Path]) -> dict[str, str]:
    return {str(path): f"{path.stat().st_size} {path.stat().st_mtime_ns}" for path in paths if path.is_file()}
