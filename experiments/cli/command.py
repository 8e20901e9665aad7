"""What a command's words ask for, with those of the files that they choose: one run or a sweep."""

import shlex
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from hydra.core.config_store import ConfigStore
from hydra_plugins.hydra_submitit_launcher.config import LocalQueueConf, SlurmQueueConf
from omegaconf import OmegaConf

from experiments.config import Config, Source
from experiments.config.composition import Composer
from experiments.config.loader import short_errors
from experiments.config.overrides import dated, filled_in, merged_overrides, top_key, unquoted
from experiments.options import unknown
from experiments.running import run_stage
from experiments.stages.catalogue import STAGES
from experiments.sweeps.callbacks import JobCallbacks
from experiments.sweeps.launchers import KINDS, Launcher
from experiments.sweeps.planning import Sweep, reads, words_digest
from experiments.terminal import warn
from search.errors import InputError

# Hydra's own defaults would end a job for good after an hour. An empty folder stands for one below `out`.
_LAUNCHERS = {
    "submitit_local": LocalQueueConf(submitit_folder="", timeout_min=365 * 24 * 60),
    "submitit_slurm": SlurmQueueConf(submitit_folder="", max_num_timeout=20),
}
_WITHOUT_EFFECT = ("hydra.job.chdir", "hydra.sweep.subdir")


class Command:
    """`words` may hold `-m`. A step of an experiment has that experiment's config as `outer`."""

    def __init__(
        self, stages: Sequence[str], words: Sequence[str], source: Source, outer: Config | None = None
    ) -> None:
        self.text = shlex.join(["hstar", *filter(None, [",".join(stages)]), *source.flags, *words])
        self.typed = typed = merged_overrides(dated(word) for word in words if word != "-m")
        folders = {mode: typed.pop(f"hydra.{mode}.dir", None) for mode in ("run", "sweep")}
        own = {key: filled_in(typed.pop(key), typed) for key in list(typed) if top_key(key) == "hydra"}
        params = {
            key.removeprefix("hydra.sweeper.params."): own.pop(key) for key in list(own) if ".params." in key
        }
        self.composer, self._outer = Composer(source, own), outer
        for name, node in _LAUNCHERS.items():  # now that the loader has had the plugin store its own
            ConfigStore.instance().store(name, node, group="hydra/launcher")
        self._files = files = self._files_of(typed, params)
        self.is_sweep = "-m" in words or str(files["hydra"]["mode"]).endswith("MULTIRUN")
        named = typed.pop("stage", None) or files.get("stage") or ""
        self.stages = stages if stages and not (stages == ["reproduce"] and named) else named.split(",")
        for name in set(self.stages) - STAGES.keys():
            raise unknown("stage", name, STAGES)
        if self.is_sweep:
            listed = {
                key.lstrip("+"): str(text)
                for key, text in (files["hydra"]["sweeper"].get("params") or {}).items()
            }
            self.typed = (
                merged_overrides(f"{k.lstrip('+')}={v}" for k, v in (listed | params).items()) | typed
            )
        self._choose_out(folders)
        self._require_used(own)

    @cached_property
    def hydra(self) -> dict[str, Any]:
        """Those of Hydra's own settings that say where jobs run."""
        with short_errors():
            node = OmegaConf.create(self._files).hydra
            parts = {"launcher": node.launcher, "env_set": node.job.env_set, "sweeper": node.sweeper}
            return {name: OmegaConf.to_container(part, resolve=True) for name, part in parts.items()}

    @cached_property
    def sweep(self) -> Sweep:
        found = {
            key: self.composer.swept_values(key, text, sweep=self.is_sweep)
            for key, text in self.typed.items()
        }
        axes = {key: values for key, values in found.items() if values is not None}
        for key, values in axes.items():
            if not self.is_sweep:
                raise InputError(
                    f"{key} has several values: add -m to sweep over them, or write a list as [a,b]"
                )
            if key == "out":
                raise InputError(
                    "out is the folder of the whole sweep; inner quotes keep a comma: \"out='a,b'\""
                )
            if not values:
                raise InputError(f"{key}={self.typed[key]} has no values")
        if len(self.stages) > 1:
            self._default_out(axes)
        return Sweep(self.stages, self.typed, axes, self.composer, self.text, self._callbacks)

    def configs(self) -> list[Config]:
        """Of all its jobs. Raises InputError if any cannot be composed."""
        if not self._is_launched:
            config = self.composer.of_words(self.stages[0], self.sweep.typed)
            if outer := self._outer:
                swept = {key: text for key, text in outer.swept.items() if key in self.typed}
                config = replace(config, swept=swept, jobs_at_once=outer.jobs_at_once, launch=outer.launch)
            return [config]
        for error in (error for phase in self.sweep.phases for _, _, error, _ in phase if error):
            raise error
        return [job.config for phase in self.sweep.phases for job, *_ in phase]

    def run(self) -> None:
        kinds = [
            self._files["hydra"][part]["_target_"].rpartition(".")[2] for part in ("launcher", "sweeper")
        ]
        if self._is_launched and (kinds[0] not in KINDS or kinds[1] != "BasicSweeper"):
            self._hand_over()
        elif self._is_launched:
            launcher, sweep = Launcher(self.hydra), self.sweep
            with self._callbacks.sweeping(sweep.root) if self._callbacks else nullcontext():
                sweep.run(launcher)
        elif self._callbacks:
            self._callbacks.around(*self.configs(), alone=True)
        else:
            run_stage(*self.configs())

    def _hand_over(self) -> None:
        from experiments.sweeps.plugins import hand_over

        swept = {key: text for key, text in self.typed.items() if self.composer.is_swept(key, text)}
        self._default_out(swept)
        config = self.composer.of_words(
            self.stages[0], {k: v for k, v in self.typed.items() if k not in swept}
        )
        if "direction" in self._files["hydra"]["sweeper"] and not config.objective:
            raise InputError("this sweeper needs a figure to minimise, such as objective=generated")
        hand_over(Sweep(self.stages, self.typed, {}, self.composer, self.text), swept, config.out or Path())

    @property
    def _is_launched(self) -> bool:
        is_elsewhere = self._files["hydra"]["runtime"]["choices"].get("hydra/launcher") != "basic"
        return self.is_sweep or len(self.stages) > 1 or is_elsewhere

    @cached_property
    def _callbacks(self) -> JobCallbacks | None:
        if not self._files["hydra"]["callbacks"]:
            return None
        return JobCallbacks(
            self.composer.loader.source, self.composer.hydra, self.composer.choices(self._first)
        )

    def _files_of(self, typed: dict[str, str], params: dict[str, str]) -> dict[str, Any]:
        """What the files say of the whole command. Swept experiments must agree on it."""
        text = (params | typed).get("experiment", "")
        names = (text and self.composer.swept_values("experiment", text, sweep=True)) or [text]
        self._first = {"experiment": unquoted(names[0])} if text else {}
        first, *others = (self.composer.files({"experiment": unquoted(n)} if n else {}) for n in names)
        if any(
            (each["stage"], each["hydra"]["sweeper"]) != (first["stage"], first["hydra"]["sweeper"])
            for each in others
        ):
            raise InputError(f"experiment={text} differ in their stage or their sweep; run them one by one")
        return first

    def _choose_out(self, folders: dict[str, str | None]) -> None:
        """Hydra's two names for `out`. It wins over them, and that of the command's mode over the other."""
        modes = ["sweep", "run"] if self.is_sweep else ["run", "sweep"]
        in_files = (self._files["hydra"][mode]["dir"] for mode in modes if not self._files.get("out"))
        for folder in (*map(folders.get, modes), *in_files):
            if folder and folder != "." and not folder.startswith(("outputs/${now", "multirun/${now")):
                self.typed.setdefault("out", dated(folder))

    def _default_out(self, swept: dict[str, Any]) -> None:
        if self.typed.get("out", self._files.get("out") or "null") == "null":
            fixed = {key: "" if key in swept else text for key, text in self.typed.items()}
            self.typed["out"] = f"runs/{self.stages[0]}-{words_digest(fixed)}"

    def _require_used(self, own: dict[str, str]) -> None:
        """A set of instances may imply the domain, and a chain's search is known by its training keys."""
        for key in own.keys() & _WITHOUT_EFFECT:
            warn(f"hstar: {key} has no effect: a job stays in the working folder, and names its own")
        for key in (key for key in self.typed if not any(reads(stage, key) for stage in self.stages)):
            names_domain = key == "instances" and any(reads(stage, "domain") for stage in self.stages)
            if not (names_domain or ("trained.model" in self.typed and reads("train", key))):
                users = ", ".join(stage for stage in STAGES if reads(stage, key))
                raise InputError(f"{','.join(self.stages)} does not use {top_key(key)}, which is for {users}")
