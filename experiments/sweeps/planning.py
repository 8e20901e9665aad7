"""From a command to its jobs: one for each combination of the swept values, stage after stage.

In a chain such as `train,solve,report`, a stage is swept over the keys that it reads, so a model is trained
once however many searches use it.
"""

import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import NamedTuple

from experiments.config import TRAINING_KEYS, as_words
from experiments.config.composition import Composer
from experiments.config.overrides import top_key
from experiments.config.resolver import Resolver
from experiments.running import run_stage
from experiments.stages.catalogue import keys_read_by
from experiments.storage.files import folder_name
from experiments.sweeps.callbacks import JobCallbacks
from experiments.sweeps.jobs import REPLACING, Job
from experiments.sweeps.launchers import Launcher
from experiments.terminal import warn
from search.errors import InputError
from search.support.files import digest
from search.user_code.loading import fresh_imports

Values = Mapping[str, str]


class Planned(NamedTuple):
    job: Job
    root: Path  # of its sweep
    error: InputError | None  # why it cannot be composed
    training: Job | None = None  # the job that makes its model


@dataclass
class Sweep:
    stages: Sequence[str]
    typed: dict[str, str]
    axes: Mapping[str, list[str]]
    composer: Composer
    command: str
    callbacks: JobCallbacks | None = None

    @cached_property
    def phases(self) -> list[list[Planned]]:
        """The jobs of each stage. A chain's report is no job, since it also shows those that failed."""
        points = [dict(zip(self.axes, values, strict=True)) for values in product(*self.axes.values())]
        phases = [
            self._plan(stage, points) for stage in self.stages if stage != "report" or len(self.stages) == 1
        ]
        for errors in ([error for _, _, error, _ in phase] for phase in phases):
            if errors[0] and len(set(map(str, errors))) == 1:
                raise errors[0]  # the command is wrong, and not one of its values
        return phases

    @property
    def root(self) -> Path:
        return Path(os.path.commonpath([planned.root for phase in self.phases for planned in phase]))

    def run(self, launcher: Launcher) -> None:
        jobs, failures = [job for phase in self.phases for job, *_ in phase], dict[Path, tuple[Job, str]]()
        for job in jobs:
            job.plan()
        for phase in self.phases:
            ready = []
            for job, _, error, training in phase:
                if training and training.record in failures:
                    error = InputError(f"the job {training.name} made no model")
                if error:
                    failures[job.record] = job, job.fail(error)
                else:
                    ready.append(job)
            failures |= {job.record: (job, why) for job, why in launcher.run(ready, self.root) if why}
        try:
            self.report(self.root)
        except InputError as error:
            if not failures:
                raise
            warn(f"hstar: {error}")
        if failures:
            lines = (f"\n  {job.name}: {why}\n    {job.traceback}" for job, why in failures.values())
            raise InputError(f"{len(failures)} of {len(jobs)} jobs failed:{''.join(lines)}")
        warn(f"{len(jobs)} of {len(jobs)} jobs finished" + f" in {self.root}" * bool(jobs[0].config.out))

    def report(self, root: Path) -> None:
        """If the chain has one. It runs here, where there may be no GPU."""
        if len(self.stages) > 1 and "report" in self.stages:
            own = {
                key: text for key, text in self.typed.items() if reads("report", key) and key not in self.axes
            }
            own |= {key: values[0] for key, values in self.axes.items() if key == "experiment"}
            run_stage(
                self.composer.of_words("report", own | {"runs": str(root), "out": str(root), "device": "cpu"})
            )

    def _plan(self, stage: str, points: Sequence[Values]) -> list[Planned]:
        planned, follows_training = {}, "train" in self.stages[: self.stages.index(stage)]
        for point in points:
            typed, training = self._own(stage, point), None
            if follows_training and reads(stage, "trained") and self._uses_model(stage, typed):
                training = self._job("train", self._own("train", point)).job
                typed = self._own(stage, point, TRAINING_KEYS) | _trained_by(training)
            if (name := tuple(typed.items())) not in planned:
                planned[name] = self._job(stage, typed)._replace(training=training)
        return list(planned.values())

    def _uses_model(self, stage: str, typed: dict[str, str]) -> bool:
        """Whether any of its components, at any depth, would take the model that the chain trains."""
        found: list[Path] = []
        for group in (group for group in ("heuristic", "search") if reads(stage, group)):
            with (
                suppress(InputError),
                fresh_imports(self.composer.loader.source.code_folders),
            ):  # the job will say
                config = self.composer.of_words(stage, typed | {"trained.model": os.devnull})
                for part in Resolver.of(config, facts={})[group].walk():
                    part.mapped(found.append, Path)
        return Path(os.devnull) in found

    def _own(self, stage: str, point: Values, also: Sequence[str] = ()) -> dict[str, str]:
        """The keys of that stage's job. A set of instances may imply the domain, so every stage sees it."""
        typed = self.typed | dict(point)
        also = also if "instances" in point else (*also, "instances")
        return {
            k: text
            for k, text in typed.items()
            if len(self.stages) == 1 or reads(stage, k) or top_key(k) in also
        }

    def _job(self, stage: str, typed: dict[str, str]) -> Planned:
        swept = {key: typed[key] for key in self.axes if key in typed}
        name, error = "+".join(key + "=" + text.strip("\"'") for key, text in swept.items()), None
        try:
            config = self.composer.of_words(stage, typed)
        except InputError as refusal:
            error, out = refusal, Path(typed["out"]).expanduser() if typed.get("out") else None
            config = replace(self.composer.config(stage, {}, as_words(typed)), out=out)
        root = config.out or Path("runs", stage)
        if config.out:
            folder = config.out / folder_name(re.sub(r"\b(shard=\d+)/", r"\1of", name))
            config = replace(config, out=folder, words=as_words(config.overrides | {"out": str(folder)}))
        else:  # the outputs go where those of the same command alone would
            folder = Path("runs", stage, "jobs", folder_name(f"{name}-{words_digest(typed)}".lstrip("-")))
        title = name if name and len(self.stages) == 1 else f"{stage} {name}".strip()
        return Planned(
            Job(title, folder, replace(config, swept=swept), self.command, self.callbacks), root, error
        )


def reads(stage: str, key: str) -> bool:
    """An experiment's file may set any key."""
    return top_key(key) in (*keys_read_by(stage), "experiment")


def words_digest(typed: Values) -> str:
    """Names a folder, alike for commands that go on with one another's work."""
    return digest({key: text for key, text in typed.items() if key not in (*REPLACING, "threads")})[:8]


def _trained_by(training: Job) -> dict[str, str]:
    """A model that is trained anew takes the place of the old one in the results too."""
    from train.signatures import is_network  # it imports numba, which --help does without

    keys = {"trained.model": str(training.folder / "model")}
    with suppress(InputError), fresh_imports(training.config.source.code_folders):  # the job will say
        model = Resolver.of(training.config, facts={})["model"]
        if module := model.options.get("module") if is_network(model.target) else model.origin:
            keys["trained.module"] = str(module)
    return keys | ({"overwrite": "true"} if training.config.retrain else {})
