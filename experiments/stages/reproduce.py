"""Run the steps of an experiment, then its report. Run again, it keeps what is finished."""

import shlex
import shutil
import sys
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from experiments.config import Config, by_key
from experiments.config.choices import conf_names
from experiments.config.composition import compose
from experiments.config.overrides import to_override, top_key
from experiments.options import construct
from experiments.stages import COMMON_KEYS, STAGES, report, run_stage
from experiments.sweeps.steps import Step, expand
from experiments.terminal import say
from search.errors import InputError
from search.support.files import digest

_WITHOUT_EFFECT = ("experiment", "only", "out", "overwrite", "store", "data_dir")  # on the results


@dataclass(frozen=True)
class _Experiment:
    name: str
    title: str
    steps: list[dict[str, Any]]
    notes: tuple[str, ...] = ()


def run(config: Config) -> None:
    if not config.experiment:
        raise InputError(f"reproduce needs experiment= one of {', '.join(conf_names('experiment'))}")
    experiment = construct(_Experiment, config.experiment, "experiment.")
    root = config.out or _default_root(config, experiment.name)
    steps = expand(experiment.steps, root, config.only)
    jobs = [_job(config, step) for step in steps]
    for number, (step, job) in enumerate(zip(steps, jobs, strict=True), 1):
        say(f"\n[{number}/{len(steps)}] {step.name}")
        run_stage(job)
    if any(step.stage in ("evaluate", "solve", "exhibit") for step in steps):
        report.write(root, root, title=experiment.title, notes=experiment.notes, cores=config.cores)
    if any(step.stage == "train" for step in steps):
        program = shutil.which("tensorboard", path=Path(sys.executable).parent) or "tensorboard"
        say("Training curves: " + shlex.join([program, "--logdir", str(root), "--load_fast=false"]))


def _default_root(config: Config, name: str) -> Path:
    """Another budget gets another folder."""
    changes = sorted(
        to_override(word).lstrip("+") for word in config.words if top_key(word) not in _WITHOUT_EFFECT
    )
    return Path("runs", name + (f"-{digest(changes)[:8]}" if changes else ""))


def _job(config: Config, step: Step) -> Config:
    passed = _passed_on(config, step)
    swept = {key: value for key, value in config.swept.items() if key in by_key(passed)}
    job = compose(step.stage, [*step.words, *passed], config.config_dir)
    return replace(job, swept=swept, jobs_at_once=config.jobs_at_once)


def _passed_on(config: Config, step: Step) -> list[str]:
    """The user's overrides that this step reads. They come last, so they win."""
    keys = {*STAGES[step.stage].keys} & {*STAGES["reproduce"].keys} | {*COMMON_KEYS} - {"out"}
    own = by_key(step.words)
    if "seed" in own:
        keys -= {"seed"}  # the experiment compares seeds
    if not own.get("instances", "").startswith("random:"):
        keys -= {"instances"}
    return [word for word in config.words if top_key(word) in keys]
