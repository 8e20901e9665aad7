"""From a command to its jobs: one for each combination of the swept values, stage after stage.

In a chain such as `train,solve,report`, a stage is swept over the keys that it reads, so a model is trained
once however many searches use it.
"""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from experiments.config import TRAINING_KEYS, Config, as_words
from experiments.config.composition import Composer
from experiments.config.overrides import top_key
from experiments.config.resolver import resolving
from experiments.inputs.formats import RANDOM
from experiments.inputs.instances import InstanceSet, load_instances
from experiments.running import run_stage
from experiments.stages.catalogue import keys_read_by
from experiments.storage.files import folder_name
from experiments.sweeps import grid
from experiments.sweeps.jobs import Job, of_the_work
from experiments.terminal import warn
from search.component import Component
from search.domain import Array, Domain
from search.errors import InputError
from search.expansion import inspect, to_rows
from search.heuristic import Heuristic
from search.support.files import digest

Typed = dict[str, str]


@dataclass
class Sweep:
    stages: Sequence[str]
    typed: Typed
    swept: Sequence[str]  # those of the keys that name its jobs
    composer: Composer
    command: str

    @cached_property
    def phases(self) -> list[list[Job]]:
        """The jobs of each stage. A chain's report is no job, since it also shows those that failed."""
        points = grid({key: self.composer.values(key, self.typed[key]) for key in self.swept})
        planned: dict[str, dict[tuple[str, ...], Job]] = {}  # by their stage, and by their words
        for stage in [stage for stage in self.stages if stage != "report"] or self.stages:
            own = planned[stage] = {}
            for point in points:
                typed, training = self._own(stage, point), None
                if "train" in planned and reads(stage, "trained") and self._uses_model(stage, typed):
                    training = planned["train"][as_words(self._own("train", point))]
                    typed = self._own(stage, point, TRAINING_KEYS) | _trained_by(training)
                if as_words(typed) not in own:
                    own[as_words(typed)] = self._job(stage, typed, training)
        phases = [list(own.values()) for own in planned.values()]
        for jobs in phases:
            if jobs[0].error and len({str(job.error) for job in jobs}) == 1:
                raise jobs[0].error  # the command is wrong, and not one of its values
        return phases

    @property
    def default_out(self) -> str:
        return f"runs/{self.stages[0]}-{_words_digest(self.typed | dict.fromkeys(self.swept, ''))}"

    def configs(self) -> list[Config]:
        for error in (job.error for phase in self.phases for job in phase if job.error):
            raise error
        return [job.config for phase in self.phases for job in phase]

    def run(self, launch: Callable[[Sequence[Job], Path], None], callbacks: Any = None) -> None:
        jobs = [job for phase in self.phases for job in phase]
        root = Path(os.path.commonpath([job.root for job in jobs]))
        for phase in self.phases[1:]:
            _require_one_valid(phase)
        for job in jobs:
            job.runner = callbacks and callbacks.around
            job.plan()
        with callbacks.sweeping(root) if callbacks else nullcontext():
            for phase in self.phases:
                for job in phase:
                    if job.training and job.training.failure:
                        job.error = InputError(f"the job {job.training.name} made no model")
                    if job.error:
                        job.fail(job.error)
                launch([job for job in phase if not job.error], root)
        failures = [f"\n  {job.name}: {job.failure}\n    {job.traceback}" for job in jobs if job.failure]
        with suppress(InputError) if failures else nullcontext():
            self.report(root)
        if failures:
            raise InputError(f"{len(failures)} of {len(jobs)} jobs failed:{''.join(failures)}")
        warn(f"{len(jobs)} of {len(jobs)} jobs finished" + f" in {root}" * bool(jobs[0].config.out))

    def report(self, root: Path) -> None:
        """If the chain has one. It runs here, where there may be no GPU."""
        if len(self.stages) > 1 and "report" in self.stages:
            own = {k: text for k, text in self.typed.items() if reads("report", k) and k not in self.swept}
            if "experiment" in self.swept:  # whose files may hold the report's keys
                own["experiment"] = self.composer.values("experiment", self.typed["experiment"])[0]
            own |= {"runs": str(root), "out": str(root), "device": "cpu"}
            run_stage(self.composer.of_words("report", own))

    def _uses_model(self, stage: str, typed: Typed) -> bool:
        """Whether any of its components, at any depth, would take the model that the chain trains."""
        found, probe = list[Path](), typed | {"trained.model": os.devnull}
        for group in (group for group in ("heuristic", "search") if reads(stage, group)):
            with suppress(InputError), resolving(self.composer.of_words(stage, probe), facts={}) as resolver:
                found += resolver[group].paths  # the job will meet any error again, and report it
        return Path(os.devnull) in found

    def _own(self, stage: str, point: Typed, also: Sequence[str] = ()) -> Typed:
        """The keys of that stage's job. A set of instances may imply the domain, so every stage sees it."""
        typed, also = self.typed | point, also if "instances" in point else (*also, "instances")
        if len(self.stages) == 1:
            return typed
        is_random = typed.get("instances", "").startswith(RANDOM)  # and so without optima
        if stage == "evaluate" and "solve" in self.stages and is_random:
            typed = {key: text for key, text in typed.items() if key not in ("instances", "first")}
        return {key: text for key, text in typed.items() if reads(stage, key) or top_key(key) in also}

    def _job(self, stage: str, typed: Typed, training: Job | None) -> Job:
        swept = {key: typed[key] for key in self.swept if key in typed}
        name, error = "+".join(key + "=" + text.strip("\"'") for key, text in swept.items()), None
        try:
            config = self.composer.of_words(stage, typed)
        except InputError as refusal:
            error, out = refusal, Path(typed["out"]).expanduser() if typed.get("out") else None
            config = replace(self.composer.config(stage, {}, as_words(typed)), out=out)
        if "trained.model" in typed.keys() - swept.keys() and not self._uses_model(stage, typed):
            own = (word for word in config.words if top_key(word) != "trained")
            config = replace(config, words=tuple(own))  # or the command that it records would be refused
        root = config.out or Path("runs", stage)
        if config.out:
            folder = root / folder_name(re.sub(r"\b(shard=\d+)/", r"\1of", name))
            config = replace(config, out=folder, words=as_words(config.overrides | {"out": str(folder)}))
        else:  # the outputs go where those of the same command alone would
            folder = root / "jobs" / folder_name(f"{name}-{_words_digest(typed)}".lstrip("-"))
        title = name if name and len(self.stages) == 1 else f"{stage} {name}".strip()
        return Job(title, root, folder, replace(config, swept=swept), self.command, error, training)


def reads(stage: str, key: str) -> bool:
    """An experiment's file may set any key."""
    return top_key(key) in (*keys_read_by(stage), "experiment")


def _require_one_valid(jobs: Sequence[Job]) -> None:
    """A slip in the keys of a later stage must not wait for hours of training, nor set a model aside."""
    errors = []
    for config in (job.config for job in jobs if not job.error):
        try:
            with resolving(config) as resolver:
                resolver.for_stage()
                if config.stage == "solve":
                    _try_search(resolver["search"], resolver.domain, load_instances(config, resolver.domain))
                elif config.stage == "evaluate" and config.instances:
                    load_instances(config, resolver.domain)
            return
        except InputError as error:
            errors.append(error)
    if errors:
        raise errors[0]


def _try_search(search: Component, domain: Domain, instances: InstanceSet) -> None:
    """hstar's searches check their keys first, and end at once at a start that is called a dead end."""
    if search.is_users or not search.takes("heuristic"):
        return
    domain, items = instances.by_domain(domain)[0]

    def h(states: Array) -> Array:
        goals, _ = inspect(domain, to_rows(domain, states))
        return np.where(goals, 0, np.inf)

    stand_in = Heuristic("none", domain, function=h, admissible=True, consistent=True, action_values=h)
    search.mapped(lambda _: stand_in, Component).bind(domain=domain, heuristic=stand_in)(start=items[0].state)


def _words_digest(typed: Mapping[str, str]) -> str:
    """Names a folder, alike for commands that go on with one another's work."""
    return digest(of_the_work(typed))[:8]


def _trained_by(training: Job) -> Typed:
    """A model that is trained anew takes the place of the old one in the results too."""
    from train.signatures import is_network  # it imports numba, which --help does without

    keys = {"trained.model": str(training.folder / "model")}
    with suppress(InputError), resolving(training.config, facts={}) as resolver:  # the job will say
        model = resolver["model"]
        if module := model.options.get("module") if is_network(model.target) else model.origin:
            keys["trained.module"] = str(module)
    return keys | ({"overwrite": "true"} if training.config.retrain else {})
