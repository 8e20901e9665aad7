"""From a command to its jobs: one for each combination of the swept values, stage after stage.

In a chain such as `train,solve,report`, a stage is swept over the keys that it reads, so a model is trained
once however many searches use it.
"""

import os
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from functools import cache, cached_property, partial
from importlib import import_module
from pathlib import Path
from statistics import fmean

from hydra._internal.hydra import Hydra
from hydra.core.hydra_config import HydraConfig

from experiments.config import Config
from experiments.config.loader import Loader
from experiments.config.overrides import Typed, as_words, escaped, is_text, quoted, short_errors, top_key
from experiments.config.resolver import compose, resolving
from experiments.inputs.formats import RANDOM
from experiments.options import unknown
from experiments.stages.catalogue import TRAINING_KEYS, keys_read_by
from experiments.stages.running import run_stage
from experiments.storage.manifests import FORMAT, SUFFIX
from experiments.sweeps import grid, values_of
from experiments.sweeps.jobs import Callbacks, Job
from experiments.sweeps.launchers import Launcher
from experiments.terminal import warn
from search.errors import InputError
from search.support.files import read_manifest
from train.signatures import is_network


@dataclass
class Sweep:
    stages: Sequence[str]
    typed: Typed
    swept: Sequence[str]  # those of the keys that name its jobs
    loader: Loader
    command: str

    @property
    def fixed(self) -> Typed:
        return {key: text for key, text in self.typed.items() if key not in self.swept}

    @cached_property
    def jobs(self) -> list[Job]:
        """Stage after stage. A chain's report is no job, since it also shows those that failed."""
        points = grid({key: values_of(key, self.typed[key], self.loader) for key in self.swept})
        jobs: dict[tuple[str, ...], Job] = {}  # by their stage and words
        trained_by = cache(_trained_by)
        for stage in [stage for stage in self.stages if stage != "report"] or self.stages:
            for point in points:
                typed = self._own(stage, point)
                training = jobs.get(("train", *as_words(self._own("train", point))))
                if (training or "trained.model" in typed) and not self._takes_model(stage, typed):
                    typed, training = {k: text for k, text in typed.items() if top_key(k) != "trained"}, None
                if training:
                    typed = self._own(stage, point, TRAINING_KEYS) | trained_by(training)
                if (key := (stage, *as_words(typed))) not in jobs:
                    swept = {name: typed[name] for name in self.swept if name in typed}
                    jobs[key] = job = Job(self.loader, stage, typed, swept, self.command)
                    job.training = training
                    if len(self.stages) > 1 or not swept:
                        job.name = f"{stage} {job.name}".strip()
            errors = [job.error for job in jobs.values() if job.config.stage == stage]
            if errors[0] and len(set(map(str, errors))) == 1:
                raise errors[0]  # the command is wrong, and not one of its values
        return list(jobs.values())

    def configs(self) -> list[Config]:
        """Raises InputError if any job's cannot be composed."""
        for error in filter(None, (job.error for job in self.jobs)):
            raise error
        return [job.config for job in self.jobs]

    def launch(self, launcher: Launcher | None = None, callbacks: Callbacks | None = None) -> None:
        """Without a `launcher`, the jobs run in this process."""
        jobs, root = self.jobs, Path(os.path.commonpath([job.root for job in self.jobs]))
        phases = [[job for job in jobs if job.config.stage == stage] for stage in self.stages]
        for phase in phases[1:]:
            _require_one_valid([job.config for job in phase if not job.error])
        for job in jobs:
            job.callbacks = callbacks
            job.plan()
        with callbacks.sweeping(root) if callbacks else nullcontext():
            for phase in phases:
                for job in phase:
                    if job.training and job.training.failure:
                        job.fail(InputError(f"the job {job.training.name} made no model"))
                    elif job.error:
                        job.fail(job.error)
                    elif not launcher:
                        job.run()
                if launcher:
                    launcher.run([job for job in phase if not job.failure], root)
        failures = [f"\n  {job.name}: {job.failure}\n    {job.traceback}" for job in jobs if job.failure]
        with suppress(InputError) if failures else nullcontext():
            self.report(root)
        if failures:
            raise InputError(f"{len(failures)} of {len(jobs)} jobs failed:{''.join(failures)}")
        warn(f"{len(jobs)} of {len(jobs)} jobs finished" + f" in {root}" * bool(jobs[0].config.out))

    def hand_over(self, needs_objective: bool) -> None:
        """To a sweeper or launcher that hstar does not run itself. Each of its jobs is a whole chain."""
        config = compose(loader := self.loader, self.stages[0], self.fixed)
        if needs_objective and not config.objective:
            raise InputError("this sweeper needs a figure to minimise, such as objective=generated")
        words = [*loader.overrides(self.fixed), f"hydra.sweep.dir={quoted(escaped(config.out))}"]
        words += ["hydra.sweep.subdir='.trials/${hydra.job.num}'", "hydra.job.chdir=false"]
        words += ["++hydra.sweeper.params=null"]
        for key, text in ((key, self.typed[key]) for key in self.swept):
            words += [f"{key}={','.join(map(quoted, values_of(key, text))) if is_text(key, text) else text}"]
        try:
            with short_errors():
                Hydra("hstar", loader).multirun(loader.primary, partial(self._trial, config.objective), words)
        except ValueError as error:  # as which a sweeper passes on what a trial raised
            raise InputError(str(error)) from error
        self.report(Path(config.out or ""))

    def _trial(self, objective: str | None, _: object) -> float | None:
        """Returns the `objective` of its last stage, which is infinite where instances are left unsolved."""
        given = dict(word.lstrip("+").partition("=")[::2] for word in HydraConfig.get().overrides.task)
        typed = {k: text for k, text in (self.typed | given | self.fixed).items() if k != "objective"}
        stages, swept = [s for s in self.stages if s != "report"], [k for k in given if k not in self.fixed]
        (sweep := Sweep(stages, typed, swept, self.loader, self.command)).launch()
        if not objective:
            return None
        last = (job.folder / (stages[-1] + SUFFIX) for job in sweep.jobs if job.config.stage == stages[-1])
        figures = [read_manifest(path, FORMAT).get("figures", {}) for path in last]
        if objective not in figures[0]:
            raise unknown(f"objective of {stages[-1]}", objective, figures[0])
        return fmean(float("inf") if each[objective] is None else each[objective] for each in figures)

    def report(self, root: Path) -> None:
        """If the chain has one. It runs here, where there may be no GPU."""
        if len(self.stages) > 1 and "report" in self.stages:
            own = {key: text for key, text in self.fixed.items() if reads("report", key)}
            if "experiment" in self.swept:  # whose files may hold the report's keys
                own["experiment"] = values_of("experiment", self.typed["experiment"], self.loader)[0]
            own |= {"runs": str(root), "out": str(root), "device": "cpu"}
            run_stage(compose(self.loader, "report", own))

    def _takes_model(self, stage: str, typed: Typed) -> bool:
        """Whether any of its components, at any depth, would take `trained.model`."""
        if not reads(stage, "trained"):
            return False
        probe = typed | {"trained.model": os.devnull}
        with suppress(InputError), resolving(compose(self.loader, stage, probe)) as resolver:
            return any(Path(os.devnull) in component.paths for component in resolver.for_stage())
        return True  # so that the job meets that error again, and reports it

    def _own(self, stage: str, point: Typed, also: Sequence[str] = ()) -> Typed:
        """The keys of that stage's job. A set of instances may imply the domain, so every stage sees it."""
        typed, also = self.typed | point, also if "instances" in point else (*also, "instances")
        if len(self.stages) == 1:
            return typed
        given = self.loader.files({key: typed[key] for key in typed.keys() & {"experiment"}}) | typed
        if stage == "evaluate" and "solve" in self.stages and str(given.get("instances")).startswith(RANDOM):
            others = {key: text for key, text in typed.items() if key not in ("instances", "first")}
            typed = others | {"~instances": "", "~first": ""}  # which have no optima, and may be a file's
        return {key: text for key, text in typed.items() if reads(stage, key) or top_key(key) in also}


def reads(stage: str, key: str) -> bool:
    """An experiment's file may set any key."""
    return top_key(key) in (*keys_read_by(stage), "experiment")


def _require_one_valid(configs: Sequence[Config]) -> None:
    """A slip in the keys of a later stage must not wait for hours of training, nor set a model aside."""
    errors = []
    for config in configs:
        try:
            with resolving(config) as resolver:
                resolver.for_stage()
                if check := getattr(import_module(f"experiments.stages.{config.stage}"), "check", None):
                    check(config, resolver)
            return
        except InputError as error:
            errors.append(error)
    if errors:
        raise errors[0]


def _trained_by(training: Job) -> Typed:
    """A model that is trained anew takes the place of the old one in the results too."""
    keys = {"trained.model": str(training.folder / "model")}
    with suppress(InputError), resolving(training.config) as resolver:  # the job will say
        model = resolver["model"]
        if module := model.options.get("module") if is_network(model.target) else model.origin:
            keys["trained.module"] = str(module)
    return keys | ({"overwrite": "true"} if training.config.retrain else {})
