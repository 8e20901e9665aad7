"""Hydra composes the config and runs the jobs of a sweep. This is all the code that speaks to it."""

import dataclasses
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from unittest.mock import patch

import hydra
from hydra.core.hydra_config import HydraConfig
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.errors import HydraException, MissingConfigException, OverrideParseException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from experiments.config import Config
from experiments.files import folder_name
from experiments.options import construct, unknown
from experiments.overrides import to_override, top_key
from experiments.stages import COMMON_KEYS, STAGES
from experiments.terminal import warn
from search.blame import blaming
from search.errors import InputError


def launch(stage: str, words: Sequence[str], *, sweep: bool, config_dir: str | None) -> None:
    overrides = [to_override(word, sweep=sweep) for word in words]
    for key in dict.fromkeys(map(top_key, words)):
        if key not in (*STAGES[stage].keys, *COMMON_KEYS, "hydra"):
            warn(f"hstar: {stage} does not use {key}")
    with _short_errors():
        parsed = OverridesParser.create().parse_overrides(overrides)
    swept = [override.key_or_group for override in parsed if override.is_sweep_override()]
    if swept and not sweep:
        raise InputError(
            f"{swept[0]} has several values: add -m to sweep over them, or write a list as [a,b]"
        )

    failures: list[Exception] = []

    @hydra.main(version_base="1.3", config_path="pkg://conf", config_name="config")
    def job(composed: DictConfig) -> None:
        own = HydraConfig.get().overrides.task[1:]
        if sweep:
            return _run_in_sweep(_to_config(composed, own), swept)
        try:
            run_stage(_to_config(composed, own))
        except Exception as error:
            failures.append(error)  # raised outside Hydra, which would put its own words before the message

    flags = [*(["--multirun"] if sweep else []), *(["--config-dir", config_dir] if config_dir else [])]
    argv = ["hstar", *flags, f"++stage={stage}", *overrides]
    with patch.object(sys, "argv", argv), patch.dict(os.environ, HYDRA_FULL_ERROR="1"), _short_errors():
        job()
        if failures:
            raise failures[0]


def compose(stage: str, words: Sequence[str]) -> Config:
    """The config of another command, from inside a running stage."""
    overrides = list(map(to_override, words))
    return _to_config(hydra.compose("config", [f"++stage={stage}", *overrides]), overrides)


def run_stage(config: Config) -> None:
    with blaming(config.domain.get("name") == "python"):
        import_module(f"experiments.stages.{config.stage}").run(config)


def _to_config(composed: DictConfig, overrides: Sequence[str]) -> Config:
    values = OmegaConf.to_container(composed, resolve=True)
    assert isinstance(values, dict)
    words = [override.lstrip("+") for override in overrides]
    return construct(Config, {**{str(key): value for key, value in values.items()}, "words": words})


def _run_in_sweep(config: Config, swept: Sequence[str]) -> None:
    """A job's folder under `out` is named by the swept values. Without `out`, it is that of a lone run."""
    values = {key: value.strip("\"'") for key, value in (word.split("=", 1) for word in config.words)}
    name = "+".join(f"{key}={values[key]}" for key in swept)
    if swept:
        warn(f"[{name}]")
    try:
        run_stage(dataclasses.replace(config, out=config.out and config.out / folder_name(name)))
    except Exception as error:
        warn(f"hstar: the job {name} failed: {error}")  # Hydra goes on, and raises only the first at the end
        raise


@contextmanager
def _short_errors() -> Iterator[None]:
    try:
        yield
    except MissingConfigException as error:
        group, _, name = (error.missing_cfg_file or "").rpartition("/")
        raise unknown(group, name, error.options or ()) from error
    except OverrideParseException as error:
        raise InputError(f"cannot read the value in {error.override.lstrip('+')}") from error
    except (HydraException, OmegaConfBaseException) as error:
        raise InputError(str(error).splitlines()[0].replace("++", "")) from error
