"""Hydra composes a command's config, and lists the values of a swept key."""

import dataclasses
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import reduce
from operator import getitem
from pathlib import Path
from typing import Any

import hydra
from hydra.core.config_store import ConfigStore
from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Transformer
from hydra.errors import HydraException, MissingConfigException, OverrideParseException
from hydra_plugins.hydra_submitit_launcher.config import LocalQueueConf, SlurmQueueConf
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException
from yaml import MarkedYAMLError

from experiments.config import GROUPS, Config, as_words
from experiments.config.overrides import filled_in, is_text, now, quoted, settled, text_values, to_override
from experiments.options import construct, unknown
from search.errors import InputError

_CONF = Path(__file__).parents[2] / "conf"
_NO_SWEEPER = "hstar sweeps over the values on its command line, and takes no other sweeper"
# Hydra's own defaults would end a job for good after an hour. An empty folder stands for one below `out`.
_LAUNCHERS = {
    "submitit_local": LocalQueueConf(submitit_folder="", timeout_min=365 * 24 * 60),
    "submitit_slurm": SlurmQueueConf(submitit_folder="", max_num_timeout=20),
}


def compose(stage: str, words: Sequence[str], config_dir: Path | None = None) -> Config:
    typed = settled(words)
    typed = {key: filled_in(text, typed) if is_text(key, text) else text for key, text in typed.items()}
    with _hydra():
        composed = _compose({"stage": stage} | typed, config_dir)
        chosen = composed.hydra.runtime.choices
        values: Any = OmegaConf.to_container(
            OmegaConf.masked_copy(composed, [str(key) for key in composed if key != "hydra"]), resolve=True
        )
    for group in ("domain", "heuristic", "search"):
        if isinstance(values.get(group), dict) and "_target_" in values[group]:
            values[group].setdefault("name", chosen[group])
    for *groups, last in (key[1:].split(".") for key in typed if key.startswith("~")):
        with suppress(KeyError, TypeError):  # no file set it
            del reduce(getitem, groups, values)[last]
    if values.get("experiment") and stage != "reproduce":
        raise InputError(
            f"experiment={chosen.experiment} is for `hstar reproduce`. "
            f"One that holds keys for {stage} begins with the line `# @package _global_`"
        )
    return dataclasses.replace(construct(Config, values), words=as_words(typed), config_dir=config_dir)


def compose_hydra(typed: Mapping[str, str], config_dir: Path | None) -> dict[str, Any]:
    """Those of Hydra's own settings that say where jobs run."""
    with _hydra():
        for name, node in _LAUNCHERS.items():  # now that the plugin has stored its own
            ConfigStore.instance().store(name, node, group="hydra/launcher")
        own = _compose(typed, config_dir).hydra
        parts = {"launcher": own.launcher, "env_set": own.job.env_set, "sweeper": own.sweeper}
        return {name: OmegaConf.to_container(part, resolve=True) for name, part in parts.items()}


def swept_values(key: str, value: str, config_dir: Path | None, *, sweep: bool) -> list[str] | None:
    """None if the value is one, and not a list of choices or a function such as `range(3)`."""
    if key.startswith("~"):
        return None
    if is_text(key, value):
        values = text_values(key, value) if sweep else [value]
        return None if values == [value] else values
    with _short_errors():
        [override] = OverridesParser.create().parse_overrides([f"{key}={value}"])
        if not override.is_sweep_override():
            return None
        if key in GROUPS and "glob(" in value:
            with _hydra():
                _compose({}, config_dir)  # which adds the folder to the search path
                override.config_loader = GlobalHydra.instance().config_loader()
        return list(map(Transformer.str, override.sweep_iterator()))


def _compose(typed: Mapping[str, str], config_dir: Path | None) -> DictConfig:
    if any("sweeper.params" in key for key in typed):
        raise InputError(_NO_SWEEPER)
    overrides = [to_override(word) for word in as_words(typed) if not word.startswith("~")]
    if config_dir and config_dir.resolve() == _CONF.resolve():
        config_dir = None
    if config_dir:
        if not config_dir.is_dir():
            raise InputError(f"--config-dir {config_dir} is not a folder")
        overrides.append(f"hydra.searchpath=[{quoted(f'file://{config_dir.resolve()}')}]")
    composed = hydra.compose("config", overrides, return_hydra_config=True)
    own = composed.hydra
    for name in (f"{group}/{own.runtime.choices.get(group)}.yaml" for group in GROUPS):
        if config_dir and (config_dir / name).exists() and (_CONF / name).exists():
            raise InputError(f"{config_dir / name} is hidden by hstar's own {name}: give it another name")
    if own.sweeper.get("params") or own.runtime.choices["hydra/sweeper"] != "basic":
        raise InputError(_NO_SWEEPER)
    if any(OmegaConf.is_interpolation(part, "dir") or part.dir != "." for part in (own.run, own.sweep)):
        raise InputError("in a config file, `out` stands for hydra.run.dir and hydra.sweep.dir")
    return composed


@contextmanager
def _hydra() -> Iterator[None]:
    with _short_errors(), hydra.initialize_config_module("conf", job_name="hstar", version_base="1.3"):
        OmegaConf.register_new_resolver("now", now, replace=True)
        yield


@contextmanager
def _short_errors() -> Iterator[None]:
    try:
        yield
    except MissingConfigException as error:
        group, _, name = (error.missing_cfg_file or "").rpartition("/")
        raise unknown(group or "config", name, error.options or ()) from error
    except OverrideParseException as error:
        raise InputError(f"cannot read the value in {error.override.lstrip('+')}") from error
    except MarkedYAMLError as error:
        mark = error.problem_mark
        raise InputError(f"{mark.name}, line {mark.line + 1}: {error.problem}") from error
    except (HydraException, OmegaConfBaseException) as error:
        first, *rest = str(error).replace("++", "").splitlines()
        key, cause = getattr(error, "full_key", None), error.__cause__
        detail = f": {str(cause).splitlines()[0]}" if cause and not rest else ""
        raise InputError(f"{key}: {first}" if key else first + detail) from error
