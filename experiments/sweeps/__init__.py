"""From a command to its jobs: one for each combination of the swept values, stage after stage.

In a chain such as `train,solve,report`, a stage is swept over the keys that it reads, so a model is trained
once however many searches use it.
"""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from experiments.config import TRAINING_KEYS, Config, as_words
from experiments.config.composition import compose
from experiments.config.overrides import top_key
from experiments.stages import COMMON_KEYS, STAGES, run_stage
from experiments.storage.files import folder_name
from experiments.sweeps.jobs import Job
from experiments.terminal import warn
from search.errors import InputError
from search.support.files import digest

if TYPE_CHECKING:
    from experiments.sweeps.launchers import Launcher

Values = Mapping[str, str]


class _Planned(NamedTuple):
    job: Job
    error: InputError | None  # why it cannot be composed
    training: Job | None = None  # the job that makes its model


@dataclass
class Sweep:
    stages: Sequence[str]
    typed: dict[str, str]
    axes: dict[str, list[str]]
    config_dir: Path | None
    command: str
    failures: dict[Path, tuple[Job, str]] = field(default_factory=dict)  # by the job's record
    roots: list[Path] = field(default_factory=list)

    def configs(self) -> Iterator[Config]:
        for job, error, _ in (planned for phase in self._phases() for planned in phase):
            if error:
                raise error
            yield job.config

    def run(self, launcher: "Launcher") -> None:
        phases = self._phases()
        jobs = [job for phase in phases for job, _, _ in phase]
        errors = [error for _, error, _ in phases[0]]
        if errors[0] and len(set(map(str, errors))) == 1:
            raise errors[0]  # the command is wrong, and not one of its values
        for job in jobs:
            job.plan()
        root = Path(os.path.commonpath(self.roots))
        for phase in phases:
            ready = []
            for job, error, training in phase:
                if training and training.record in self.failures:
                    error = InputError(f"the job {training.name} made no model")
                if error:
                    self.failures[job.record] = job, job.fail(error)
                else:
                    ready.append(job)
            self.failures |= {job.record: (job, why) for job, why in launcher.run(ready, root) if why}
        if len(self.stages) > 1 and "report" in self.stages:
            self._report(root)
        if self.failures:
            lines = (f"\n  {job.name}: {why}\n    {job.traceback}" for job, why in self.failures.values())
            raise InputError(f"{len(self.failures)} of {len(jobs)} jobs failed:{''.join(lines)}")
        warn(f"{len(jobs)} of {len(jobs)} jobs finished" + f" in {root}" * bool(jobs[0].config.out))

    def _phases(self) -> list[list[_Planned]]:
        """The jobs of each stage. A chain's report is no job, since it also shows those that failed."""
        points = [dict(zip(self.axes, values, strict=True)) for values in product(*self.axes.values())]
        if len(self.stages) == 1:
            return [self._plan(self.stages[0], points)]
        if self._given(points[0]).get("out", "null") == "null":
            fixed = {key: "" if key in self.axes else text for key, text in self.typed.items()}
            self.typed["out"] = f"runs/{self.stages[0]}-{_identity(fixed)}"
        return [self._plan(stage, points) for stage in self.stages if stage != "report"]

    def _report(self, root: Path) -> None:
        own = {k: text for k, text in self.typed.items() if k in STAGES["report"].keys + COMMON_KEYS}
        own = {key: text for key, text in own.items() if key not in self.axes}
        try:
            run_stage(
                compose("report", as_words(own | {"runs": str(root), "out": str(root)}), self.config_dir)
            )
        except InputError as error:
            if not self.failures:
                raise
            warn(f"hstar: {error}")

    def _plan(self, stage: str, points: Sequence[Values]) -> list[_Planned]:
        planned = {}
        for point in points:
            learned = self._with_model(stage, point)
            typed, training = self._own(stage, point, TRAINING_KEYS if learned else ()), None
            name = tuple(typed.items())
            if name in planned:
                continue
            if learned:
                training = self._job("train", self._own("train", point)).job
                typed = learned | typed | {"heuristic.model": str(training.folder / "model")}
            planned[name] = self._job(stage, typed)._replace(training=training)
        return list(planned.values())

    def _with_model(self, stage: str, point: Values) -> dict[str, str]:
        """If the job uses the model that the chain trains, the keys that this implies."""
        if stage not in ("solve", "evaluate") or "train" not in self.stages[: self.stages.index(stage)]:
            return {}
        given = self._given(point)
        if given.get("heuristic", "learned") != "learned" or "heuristic.model" in given:
            return {}
        varied = [f"{k}={text}" for k, text in point.items() if top_key(k) in (*TRAINING_KEYS, "experiment")]
        module = {"heuristic.module": given["model.module"]} if "model.module" in given else {}
        return {"label": given.get("label", " ".join(["learned", *varied]))} | module

    def _given(self, point: Values) -> dict[str, str]:
        """What was typed, and what an experiment's file sets of the keys that join a chain's stages."""
        typed, found = self.typed | dict(point), {}
        if "experiment" in typed:
            with suppress(InputError):  # which the job will report
                config = compose(self.stages[0], as_words(typed), self.config_dir)
                found = {"out": config.out, "label": config.label, "model.module": config.model.get("module")}
                found |= {
                    "heuristic": config.heuristic.get("name"),
                    "heuristic.model": config.heuristic.get("model"),
                }
        return {key: str(value) for key, value in found.items() if value} | typed

    def _own(self, stage: str, point: Values, also: Sequence[str] = ()) -> dict[str, str]:
        """The keys of that stage's job. A set of instances may imply the domain, so every stage sees it."""
        typed = self.typed | dict(point)
        if len(self.stages) == 1:
            return typed
        also = also if "instances" in point else (*also, "instances")
        return {key: text for key, text in typed.items() if reads(stage, key) or top_key(key) in also}

    def _job(self, stage: str, typed: dict[str, str]) -> _Planned:
        swept = {key: typed[key] for key in self.axes if key in typed}
        name = "+".join(key + "=" + text.strip("\"'") for key, text in swept.items())
        config, error = Config(stage=stage, words=as_words(typed), config_dir=self.config_dir), None
        try:
            config = compose(stage, config.words, self.config_dir)
        except InputError as refusal:
            error = refusal
            config = replace(config, out=Path(typed["out"]).expanduser() if typed.get("out") else None)
        self.roots.append(config.out or Path("runs", stage))
        if config.out:
            folder = config.out / folder_name(re.sub(r"\b(shard=\d+)/", r"\1of", name))
            config = replace(config, out=folder, words=as_words(config.overrides | {"out": str(folder)}))
        else:  # the outputs go where those of the same command alone would
            folder = Path("runs", stage, "jobs", folder_name(f"{name}-{_identity(typed)}".lstrip("-")))
        title = name if name and len(self.stages) == 1 else f"{stage} {name}".strip()
        return _Planned(Job(title, folder, replace(config, swept=swept), self.command), error)


def reads(stage: str, key: str) -> bool:
    """An experiment's file may set any key."""
    return top_key(key) in (*STAGES[stage].keys, *COMMON_KEYS, "experiment")


def _identity(typed: Values) -> str:
    """The same for commands that go on with one another's work."""
    return digest({key: text for key, text in typed.items() if key not in ("overwrite", "threads")})[:8]
