"""One job of a sweep: its folder, the record there of how it stands, and Hydra's callbacks around it."""

import re
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from hydra._internal import callbacks
from hydra.core.utils import run_job, setup_globals
from hydra.types import HydraContext

from experiments.config import Config
from experiments.config.loader import Loader
from experiments.config.overrides import Typed, escaped, short_errors
from experiments.config.resolver import compose, resolving
from experiments.stages.catalogue import STAGES
from experiments.stages.running import run_stage
from experiments.storage.files import folder_name, write_text
from experiments.storage.manifests import FORMAT, JOB_SUFFIX
from experiments.storage.runs import Checked
from experiments.terminal import warn
from search.errors import InputError
from search.support.files import digest, read_manifest, write_json
from search.user_code.loading import load_target

_REPLACING = ("overwrite", "retrain")


def words_digest(typed: Typed) -> str:
    """Alike for commands that go on with one another's work."""
    return digest({key: text for key, text in typed.items() if key not in (*_REPLACING, "threads")})[:8]


class Callbacks(callbacks.Callbacks):
    """Those of `hydra.callbacks`, for a command with that `first` job and those keys that are not swept."""

    def __init__(self, first: Config, fixed: Typed) -> None:
        setup_globals()
        self._name, self._whole = first.loader.primary, first.loader.composed(fixed)
        with resolving(first), short_errors():
            for callback in self._whole.hydra.callbacks.values():
                load_target(callback._target_)  # so that Hydra finds one in the user's folder
            super().__init__(self._whole)

    @contextmanager
    def sweeping(self, root: Path) -> Iterator[None]:
        self._whole.hydra.sweep.dir = escaped(root)
        self.on_multirun_start(config=self._whole, config_name=self._name)
        yield
        self.on_multirun_end(config=self._whole, config_name=self._name)

    def around(self, config: Config, *, alone: bool = False) -> None:
        setup_globals()
        composed = config.loader.composed(config.typed | {"stage": config.stage})
        composed.hydra.run.dir = escaped(config.out or Path("runs", config.stage))
        composed.hydra.job.chdir, context = False, HydraContext(config.loader, self)
        if alone:
            self.on_run_start(config=composed, config_name=self._name)
        ended = run_job(lambda _: run_stage(config), composed, "hydra.run.dir", None, context)
        if alone:
            self.on_run_end(config=composed, config_name=self._name, job_return=ended)
        _ = ended.return_value  # which raises what the stage raised


class Job:
    training: "Job | None" = None  # the job that makes its model
    callbacks: Callbacks | None = None
    error: InputError | None = None  # why it cannot run
    failure = ""  # why it failed, once it has

    def __init__(self, loader: Loader, stage: str, typed: Typed, swept: Typed, command: str) -> None:
        """Its `folder`, below the sweep's `root`, has its record; and its outputs, if there is an `out`."""
        try:
            config = compose(loader, stage, typed)
        except InputError as refusal:
            if not swept:
                raise
            self.error, out = refusal, Path(typed["out"]).expanduser() if typed.get("out") else None
            config = replace(compose(loader, stage, typed, {}), out=out)
        self.name = name = "+".join(key + "=" + text.strip("\"'") for key, text in swept.items())
        self.root, self._command = config.out or Path("runs", stage), command
        self.folder = self.root / folder_name(re.sub(r"\b(shard=\d+)/", r"\1of", name))
        if not config.out:  # the outputs go where those of the same command alone would
            self.folder = self.root / "jobs" / folder_name(f"{name}-{words_digest(typed)}".lstrip("-"))
        elif swept:
            config = replace(config, out=self.folder, typed=config.overrides | {"out": str(self.folder)})
        self.config = replace(config, swept=swept)
        self._record, self.traceback = self.folder / (stage + JOB_SUFFIX), self.folder / f"{stage}.error.txt"

    def plan(self) -> None:
        """If a stopped command was to replace this job's results, the same job still does."""
        asked: dict[str, Any] = {key: True for key in _REPLACING if getattr(self.config, key)}
        asked = asked and asked | {"launch": self.config.launch}
        with suppress(InputError, FileNotFoundError):  # a damaged record holds no work
            record = read_manifest(self._record, FORMAT)
            if words_digest(record["overrides"]) == words_digest(self.config.overrides):
                asked = asked or record.get("replacing", {})
        self.config = replace(self.config, **asked)
        self._note("planned", replacing=asked)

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
        run = self.callbacks.around if self.callbacks else run_stage
        try:
            run(replace(self.config, jobs_at_once=jobs_at_once))
        except Exception as error:
            return self.fail(error)
        self._note("finished")

    def fail(self, error: BaseException) -> None:
        kind = "" if isinstance(error, InputError | OSError) else f"{type(error).__name__}: "
        self.failure = (kind + str(error)).partition("\n")[0] or type(error).__name__
        warn(f"hstar: the job {self.name} failed: {self.failure}")
        self._note("failed")
        write_text(self.traceback, "".join(traceback.format_exception(error)))

    def _note(self, status: str, **more: Any) -> None:
        facts = {"format": FORMAT, "stage": self.config.stage, "status": status, "message": self.failure}
        write_json(self._record, facts | more | self.config.origin | {"sweep": self._command})
        self.traceback.unlink(missing_ok=True)
