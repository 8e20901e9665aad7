"""What a command's words ask for, with those of the files that they choose: one run or a sweep."""

import shlex
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from experiments.config import Config, Source
from experiments.config.composition import Composer
from experiments.config.overrides import dated, filled_in, merged_overrides, top_key, unquoted
from experiments.options import unknown
from experiments.running import run_stage
from experiments.stages.catalogue import STAGES
from experiments.sweeps.launchers import Launcher, is_ours, register_defaults
from experiments.sweeps.planning import Sweep, reads
from experiments.sweeps.plugins import Callbacks, hand_over
from experiments.terminal import warn
from search.errors import InputError

_HYDRAS_FOLDERS = ("outputs/${now", "multirun/${now")  # its defaults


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
        self.stages = named.split(",") if not stages or (named and stages == ["reproduce"]) else stages
        self._require_used()
        # Hydra has two names for `out`. It wins over them, and that of the command's mode over the other.
        modes = ["sweep", "run"] if self._is_sweep else ["run", "sweep"]
        for folder in (
            *map(folders.get, modes),
            *(self.hydra[m]["dir"] for m in modes if not files.get("out")),
        ):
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
        callbacks = Callbacks(self.composer, self.typed) if self.hydra["callbacks"] else None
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
        for name in set(self.stages) - STAGES.keys():
            raise unknown("stage", name, STAGES)
        stages = [*self.stages, *["train"] * ("trained.model" in self.typed)]
        for key in self.typed:
            if not any(
                reads(stage, key) or (key == "instances" and reads(stage, "domain")) for stage in stages
            ):
                users = ", ".join(stage for stage in STAGES if reads(stage, key))
                raise InputError(f"{','.join(self.stages)} does not use {top_key(key)}, which is for {users}")
