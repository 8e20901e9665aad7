"""What a command's words ask for, with those of the files that they choose: one run or a sweep."""

import os
import shlex
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any
from unittest.mock import patch

import yaml
from hydra._internal.hydra import Hydra

from experiments.config import Config, Source
from experiments.config.composition import Composer
from experiments.config.loader import short_errors
from experiments.config.overrides import dated, filled_in, merged_overrides, top_key, unquoted
from experiments.config.resolver import resolving
from experiments.running import run_stage
from experiments.stages.catalogue import STAGES, stages_in
from experiments.sweeps.launchers import Launcher, is_ours, register_defaults, settings_of
from experiments.sweeps.planning import Sweep, reads
from experiments.sweeps.plugins import Callbacks, hand_over
from experiments.terminal import say, warn
from search.errors import InputError

_HYDRAS_FOLDERS = ("outputs/${now", "multirun/${now")  # its defaults


def act(flags: Namespace, stages: list[str], keys: list[str]) -> None:
    """Runs the command, or shows what its flags ask for."""
    command = Command(stages or ["solve"] * bool(flags.info), ["-m"] * flags.multirun + keys, _source(flags))
    if not (flags.cfg or flags.info):
        return command.run()
    if flags.info:
        with short_errors():
            composer = command.composer
            Hydra("hstar", composer).show_info(
                flags.info, composer.primary, composer.overrides(command.typed)
            )
    shown: list[Any] = [{"hydra": settings_of(command.files)}] if flags.cfg in ("hydra", "all") else []
    for config in command.configs() if flags.cfg in ("job", "all") else ():
        with resolving(config) as resolver:
            resolver.for_stage()
            shown.append(resolver.resolved())
    say(yaml.safe_dump_all(shown, explicit_start=True, sort_keys=False, allow_unicode=True).rstrip())


def complete(request: str, parser: ArgumentParser) -> None:
    """Hydra completes the keys, and does not expect a stage before them."""
    line = os.environ.get("COMP_LINE", "")
    flags, words = parser.parse_known_args(line.split()[1:])
    if request.startswith("query") and len(words) + line.endswith(" ") <= 1 and "=" not in line:
        done, comma, last = "".join(words).rpartition(",")
        return say(" ".join(done + comma + name for name in STAGES if name.startswith(last)))
    keys = words[1:] if words and "=" not in words[0] else words
    shorter = " ".join(["hstar", *["-m"] * flags.multirun, *keys]) + " " * line.endswith(" ")
    with patch.dict(os.environ, COMP_LINE=shorter), short_errors():
        Hydra("hstar", composer := Composer(_source(flags))).shell_completion(composer.primary, [request])


def _source(flags: Namespace) -> Source:
    return Source(flags.config_dir, flags.config_path, flags.config_name)


class Command:
    """`words` may hold `-m`. A step of an experiment has that experiment's config as `outer`."""

    def __init__(self, stages: list[str], words: Sequence[str], source: Source, outer: Config | None = None):
        self._text = shlex.join(["hstar", *filter(None, [",".join(stages)]), *source.flags, *words])
        typed = merged_overrides(dated(word) for word in words if word != "-m")
        own = {key: filled_in(typed.pop(key), typed) for key in list(typed) if top_key(key) == "hydra"}
        for key in own.keys() & {"hydra.job.chdir", "hydra.sweep.subdir"}:
            warn(f"hstar: {key} has no effect: a job stays in the working folder, and names its own")
        folders = {mode: own.pop(f"hydra.{mode}.dir", None) for mode in ("run", "sweep")}
        self.composer, self._outer = Composer(source, own), outer
        register_defaults()
        self.files = files = self._files_of(typed.get("experiment"))
        self.hydra = files["hydra"]
        self._is_sweep = "-m" in words or str(self.hydra["mode"]).endswith("MULTIRUN")
        listed = (self.hydra["sweeper"].get("params") or {}).items() if self._is_sweep else ()
        self.typed = merged_overrides(f"{key}={values}" for key, values in listed) | typed
        named = self.typed.pop("stage", None) or files.get("stage") or ""
        self.stages = stages_in(named) if not stages or (named and stages == ["reproduce"]) else stages
        self._require_used()
        # Hydra has two names for `out`. It wins over them, and that of the command's mode over the other.
        modes = ["sweep", "run"] if self._is_sweep else ["run", "sweep"]
        in_files = [] if files.get("out") else [self.hydra[mode]["dir"] for mode in modes]
        for folder in (*map(folders.get, modes), *in_files):
            if folder and folder != "." and not folder.startswith(_HYDRAS_FOLDERS):
                self.typed.setdefault("out", dated(folder))

    def configs(self) -> list[Config]:
        """Of all its jobs. Raises InputError if any cannot be composed."""
        if self._is_launched:
            return self._sweep.configs()
        config = self.composer.of_words(self.stages[0], self._sweep.typed)
        if outer := self._outer:
            swept = {key: text for key, text in outer.swept.items() if key in self.typed}
            config = replace(config, swept=swept, jobs_at_once=outer.jobs_at_once, launch=outer.launch)
        return [config]

    def run(self) -> None:
        if self._is_launched and not is_ours(self.hydra):
            return hand_over(self._sweep, needs_objective="direction" in self.hydra["sweeper"])
        if self.typed.get("trained.model", "null") != "null":
            self._require_model_used()
        callbacks = Callbacks(self.composer, self.typed) if self.hydra["callbacks"] else None
        with patch.dict(os.environ, self.hydra["job"]["env_set"] and settings_of(self.files)["env_set"]):
            if self._is_launched:
                self._sweep.run(Launcher(self.files), callbacks)
            elif callbacks:
                callbacks.around(*self.configs(), alone=True)
            else:
                run_stage(*self.configs())

    @property
    def _is_launched(self) -> bool:
        is_elsewhere = self.hydra["runtime"]["choices"].get("hydra/launcher") != "basic"
        return self._is_sweep or len(self.stages) > 1 or is_elsewhere

    @cached_property
    def _sweep(self) -> Sweep:
        swept = [key for key, text in self.typed.items() if self.composer.is_swept(key, text, self._is_sweep)]
        if swept and not self._is_sweep:
            raise InputError(
                f"{swept[0]} has several values: add -m to sweep over them, or write a list as [a,b]"
            )
        if "out" in swept:
            raise InputError("out is the folder of the whole sweep; inner quotes keep a comma: \"out='a,b'\"")
        sweep = Sweep(self.stages, self.typed, swept, self.composer, self._text)
        needs_folder = len(self.stages) > 1 or not is_ours(self.hydra)
        if needs_folder and self.typed.get("out", self.files.get("out") or "null") == "null":
            self.typed["out"] = sweep.default_out
        return sweep

    def _files_of(self, experiment: str | None) -> dict[str, Any]:
        """What the config files say of the whole command. Swept experiments must agree on that."""
        names = self.composer.values("experiment", experiment) if experiment else [None]
        first, *others = (self.composer.files({"experiment": unquoted(n)} if n else {}) for n in names)
        for other in others:
            if (other["stage"], other["hydra"]["sweeper"]) != (first["stage"], first["hydra"]["sweeper"]):
                raise InputError(f"experiment={experiment} differ in their stage or sweep; run each alone")
        return first

    def _require_used(self) -> None:
        """A set of instances may imply the domain, and a chain's search is known by its training keys."""
        stages = [*self.stages, *["train"] * ("trained.model" in self.typed)]
        for key in self.typed:
            names = (key, "domain") if key == "instances" else (key,)
            if not any(reads(stage, name) for stage in stages for name in names):
                users = ", ".join(stage for stage in STAGES if reads(stage, key))
                raise InputError(f"{','.join(self.stages)} does not use {top_key(key)}, which is for {users}")
        if "objective" in self.typed and self.hydra["sweeper"]["_target_"].endswith(".BasicSweeper"):
            raise InputError("objective would have no effect without a sweeper such as hydra/sweeper=optuna")

    def _require_model_used(self) -> None:
        """By at least one job. A chain that begins by training has its own."""
        try:
            if self.stages[0] != "train" and any(map(_takes_model, self.configs())):
                return
        except InputError:  # which its job will report
            return
        raise InputError("trained.model would have no effect, since no learned heuristic here would take it")


def _takes_model(config: Config) -> bool:
    mark = "<trained.model>"
    with resolving(replace(config, trained=config.trained | {"model": mark})) as resolver:
        return mark in repr(resolver.for_stage())
