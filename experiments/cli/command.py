"""What a command's words ask for, with those of the files that they choose: one run or a sweep."""

import os
import shlex
from argparse import ArgumentParser, Namespace
from functools import cached_property, partial
from typing import Any
from unittest.mock import patch

import yaml
from hydra._internal.hydra import Hydra
from omegaconf import OmegaConf

from experiments.config.loader import Loader
from experiments.config.overrides import as_words, dated, filled_in, merged_overrides, short_errors, top_key
from experiments.config.resolver import resolving
from experiments.stages.catalogue import STAGES, stages_in
from experiments.stages.running import run_stage
from experiments.sweeps import is_swept, values_of
from experiments.sweeps.jobs import Callbacks, words_digest
from experiments.sweeps.launchers import LAUNCHERS, Launcher
from experiments.sweeps.planning import Sweep, reads
from experiments.terminal import say, warn
from search.errors import InputError

_HYDRAS_FOLDERS = ("outputs/${now", "multirun/${now")  # its defaults


def act(parser: ArgumentParser, flags: Namespace, stages: list[str], keys: list[str]) -> None:
    """Runs the command, or shows what its flags ask for."""
    if flags.shell_completion:
        return _complete(flags.shell_completion, parser)
    if (run := flags.config_path) and run.name == ".hydra" and (run / f"{','.join(stages)}.yaml").exists():
        flags.config_name = flags.config_name or stages[0]  # config.yaml is then another stage's
    command = Command(stages or ["solve"] * bool(flags.info), ["-m"] * flags.multirun + keys, vars(flags))
    if flags.info:
        with short_errors():
            overrides = command.loader.overrides(command.typed)
            return Hydra("hstar", command.loader).show_info(flags.info, command.loader.primary, overrides)
    if not flags.cfg:
        return command.run()
    shown: list[Any] = [] if flags.cfg == "job" else [{"hydra": command.settings}]
    for config in [] if flags.cfg == "hydra" else command.configs():
        with resolving(config) as resolver:
            resolver.for_stage()
            shown.append(resolver.resolved())
    say(yaml.safe_dump_all(shown, explicit_start=True, sort_keys=False, allow_unicode=True).rstrip())


def _complete(request: str, parser: ArgumentParser) -> None:
    """Hydra completes the keys, and does not expect a stage before them."""
    line = os.environ.get("COMP_LINE", "")
    flags, words = parser.parse_known_args(line.split()[1:])
    if request.startswith("query") and len(words) + line.endswith(" ") <= 1 and "=" not in line:
        done, comma, last = "".join(words).rpartition(",")
        return say(" ".join(done + comma + name for name in STAGES if name.startswith(last)))
    keys = words[1:] if words and "=" not in words[0] else words
    shorter = " ".join(["hstar", *["-m"] * flags.multirun, *keys]) + " " * line.endswith(" ")
    with patch.dict(os.environ, COMP_LINE=shorter), short_errors():
        Hydra("hstar", loader := Loader(vars(flags))).shell_completion(loader.primary, [request])


class Command(Sweep):
    def __init__(self, stages: list[str], words: list[str], flags: dict[str, Any]) -> None:
        """`words` may hold `-m`. Without `stages`, the config files name them."""
        typed = merged_overrides(dated(word) for word in words if word != "-m")
        own = {key: filled_in(typed.pop(key), typed) for key in list(typed) if top_key(key) == "hydra"}
        for key in own.keys() & {"hydra.job.chdir", "hydra.sweep.subdir"}:
            warn(f"hstar: {key} has no effect: a job stays in the working folder, and names its own")
        folders = {mode: own.pop(f"hydra.{mode}.dir", None) for mode in ("run", "sweep")}
        files = _files_of(typed.get("experiment"), loader := Loader(flags, as_words(own)))
        self._hydra = hydra = files["hydra"]
        if is_sweep := "-m" in words or str(hydra["mode"]).endswith("MULTIRUN"):
            typed = merged_overrides([*as_words(hydra["sweeper"].get("params") or {}), *as_words(typed)])
        text = shlex.join(["hstar", *filter(None, [",".join(stages)]), *loader.flag_words, *words])
        named = typed.pop("stage", None) or files.get("stage") or ""
        stages = stages_in(named) if not stages or (named and stages == ["reproduce"]) else stages
        super().__init__(stages, typed, [k for k in typed if is_swept(k, typed[k], is_sweep)], loader, text)
        if self.swept and not is_sweep:
            raise InputError(f"{self.swept[0]} has several values: add -m to sweep, or write a list as [a,b]")
        self._launcher, self._sweeper = (hydra[k]["_target_"].split(".")[-1] for k in ("launcher", "sweeper"))
        self._is_launched = is_sweep or len(stages) > 1 or self._launcher != "BasicLauncher"
        self._is_ours = self._launcher in LAUNCHERS and self._sweeper == "BasicSweeper"
        self._require_used()
        # Hydra has two names for `out`. It wins over them, and that of the command's mode over the other.
        modes = ["sweep", "run"] if is_sweep else ["run", "sweep"]
        in_files = [] if files.get("out") else [hydra[mode]["dir"] for mode in modes]
        for folder in (*map(folders.get, modes), *in_files):
            if folder and folder != "." and not folder.startswith(_HYDRAS_FOLDERS):
                typed.setdefault("out", dated(folder))
        if (len(stages) > 1 or not self._is_ours) and typed.get("out", files.get("out") or "null") == "null":
            typed["out"] = f"runs/{stages[0]}-{words_digest(typed | dict.fromkeys(self.swept, ''))}"

    @cached_property
    def settings(self) -> dict[str, Any]:
        """Those of Hydra's own that say where jobs run, resolved."""
        node = self.loader.composed(self.fixed).hydra
        with short_errors():
            parts = {"launcher": node.launcher, "env_set": node.job.env_set, "sweeper": node.sweeper}
            return {name: OmegaConf.to_container(part, resolve=True) for name, part in parts.items()}

    def run(self) -> None:
        if self._is_launched and not self._is_ours:
            return self.hand_over(needs_objective="direction" in self._hydra["sweeper"])
        with patch.dict(os.environ, self._hydra["job"]["env_set"] and self.settings["env_set"]):
            is_taken = self.stages[0] != "train" and any("trained.model" in j.config.typed for j in self.jobs)
            if self.typed.get("trained.model", "null") != "null" and not is_taken:  # other jobs drop the key
                raise InputError("trained.model would have no effect: no learned heuristic would take it")
            callbacks = Callbacks(self.jobs[0].config, self.fixed) if self._hydra["callbacks"] else None
            if self._is_launched:
                self.launch(None if self._launcher == "BasicLauncher" else Launcher(self.settings), callbacks)
            else:
                (partial(callbacks.around, alone=True) if callbacks else run_stage)(*self.configs())

    def _require_used(self) -> None:
        """A set of instances may imply the domain, and a chain's search is known by its training keys."""
        stages = [*self.stages, *["train"] * ("trained.model" in self.typed)]
        for key in self.typed:
            if not any(reads(s, key) or (key == "instances" and reads(s, "domain")) for s in stages):
                users = ", ".join(stage for stage in STAGES if reads(stage, key))
                raise InputError(f"{','.join(self.stages)} does not use {top_key(key)}, which is for {users}")
        if "objective" in self.typed and self._sweeper == "BasicSweeper":
            raise InputError("objective would have no effect without a sweeper such as hydra/sweeper=optuna")
        if "out" in self.swept:
            raise InputError("out is the folder of the whole sweep; inner quotes keep a comma: \"out='a,b'\"")


def _files_of(experiment: str | None, loader: Loader) -> dict[str, Any]:
    """What the config files say of the whole command. Swept experiments must agree on that."""
    names = values_of("experiment", experiment, loader) if experiment else [None]
    files = [loader.files({"experiment": name} if name else {}) for name in names]
    if len({repr((each.get("stage"), each["hydra"]["sweeper"])) for each in files}) > 1:
        raise InputError(f"experiment={experiment} differ in their stage or sweep; run each alone")
    return files[0]
