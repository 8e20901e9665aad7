"""Run the steps of an experiment, then its report. Run again, it keeps what is finished."""

import shlex
import shutil
import sys
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from experiments.cli.command import Command
from experiments.config import Config
from experiments.config.overrides import as_words, merged_overrides, to_override, top_key
from experiments.inputs.formats import RANDOM
from experiments.options import construct
from experiments.reporting.choices import Choices
from experiments.stages import report
from experiments.stages.catalogue import REPORT_KEYS, keys_read_by
from experiments.sweeps import Step, expand
from experiments.terminal import say
from search.errors import InputError
from search.support.files import digest
from search.user_code.reads import portable

# On the results.
_WITHOUT_EFFECT = ("experiment", "only", "out", "overwrite", "retrain", "store", "data_dir", *REPORT_KEYS)


@dataclass(frozen=True)
class _Experiment:
    name: str
    title: str
    steps: list[dict[str, Any]]
    notes: tuple[str, ...] = ()
    baseline: str | None = None
    table: dict[str, Any] = field(default_factory=dict)


def run(config: Config) -> None:
    """An experiment that names its own `stage` never gets here: it is a command like any other."""
    if not config.experiment:
        known = ", ".join(config.loader.get_group_options("experiment"))
        raise InputError(f"reproduce needs an experiment= that has `steps` or a `stage`. There are {known}")
    experiment = construct(_Experiment, config.experiment, "experiment.")
    choices = Choices.of(config, experiment)
    root = config.out or _default_root(config, experiment.name)
    steps = expand(experiment.steps, root, config.only)
    commands = [_command(config, step) for step in steps]
    for number, (step, command) in enumerate(zip(steps, commands, strict=True), 1):
        say(f"\n[{number}/{len(steps)}] {step.name}")
        command.run()
    stages = {stage for step in steps for stage in step.stages}
    if stages & {"evaluate", "solve", "exhibit"}:
        report.write(
            root, root, choices, notes=experiment.notes, cores=config.cores, is_whole=not config.only
        )
    if "train" in stages:
        program = shutil.which("tensorboard", path=Path(sys.executable).parent) or "tensorboard"
        # Backslashes would be quoted, and PowerShell does not run a program whose name is.
        words = [portable(program), "--logdir", root.as_posix(), "--load_fast=false"]
        say("Training curves: " + shlex.join(words))


def _command(config: Config, step: Step) -> Command:
    """Its jobs share the experiment's launch, and its place in any sweep."""
    places = [word for word in config.loader.hydra if "hydra.searchpath=" in word]
    command = Command(step.stages, [*step.words, *_passed_on(config, step), *places], config.loader.flags)
    for job, own in zip(command.jobs, command.configs(), strict=True):
        swept = own.swept | {key: text for key, text in config.swept.items() if key in own.typed}
        job.config = replace(own, swept=swept, jobs_at_once=config.jobs_at_once, launch=config.launch)
    return command


def _default_root(config: Config, name: str) -> Path:
    """Another budget gets another folder."""
    changes = sorted(to_override(w) for w in as_words(config.typed) if top_key(w) not in _WITHOUT_EFFECT)
    return Path("runs", name + (f"-{digest(changes)[:8]}" if changes else ""))


def _passed_on(config: Config, step: Step) -> list[str]:
    """The user's overrides that this step reads. They come last, so they win."""
    keys = {key for stage in step.stages for key in keys_read_by(stage)} & {*keys_read_by("reproduce")} - {
        "out"
    }
    own = merged_overrides(word for word in step.words if word != "-m")
    if "seed" in own:
        keys -= {"seed"}  # the experiment compares seeds
    if not own.get("instances", "").startswith(RANDOM):
        keys -= {"instances"}
    if "evaluate" in step.stages and "instances" not in own:
        keys -= {"first"}
    return [word for word in as_words(config.typed) if top_key(word) in keys]
