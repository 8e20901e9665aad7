"""What the flags ask to be done with a command: run it, show its config, or complete it."""

import os
from argparse import Namespace
from unittest.mock import patch

import yaml
from hydra._internal.hydra import Hydra

from experiments.cli.command import Command
from experiments.cli.flags import new_parser
from experiments.config import Config, Source
from experiments.config.loader import Loader, short_errors
from experiments.config.overrides import to_overrides
from experiments.config.resolver import Resolver
from experiments.stages.catalogue import STAGES
from experiments.sweeps.launchers import settings_of
from experiments.terminal import say
from search.user_code.loading import fresh_imports


def act(flags: Namespace, stages: list[str], keys: list[str]) -> None:
    if flags.shell_completion:
        return _complete(flags.shell_completion)
    command = Command(stages or ["solve"] * bool(flags.info), ["-m"] * flags.multirun + keys, _source(flags))
    if flags.info:
        loader, words = command.composer.loader, to_overrides(command.typed)
        with short_errors():
            Hydra("hstar", loader).show_info(flags.info, loader.primary, [*words, *command.composer.hydra])
    if flags.cfg in ("hydra", "all"):
        _show({"hydra": settings_of(command.files)})
    for config in command.configs() if flags.cfg in ("job", "all") else ():
        _show(_resolved(config))
    if not (flags.cfg or flags.info):
        command.run()


def _source(flags: Namespace) -> Source:
    return Source(flags.config_dir, flags.config_path, flags.config_name)


def _resolved(config: Config) -> dict[str, object]:
    """The keys that its stage reads, with the presets and defaults that it would fill in."""
    with fresh_imports(config.source.code_folders):
        (resolver := Resolver.of(config)).for_stage()
    return resolver.resolved()


def _show(values: dict[str, object]) -> None:
    say(yaml.safe_dump(values, explicit_start=True, sort_keys=False, allow_unicode=True).rstrip())


def _complete(request: str) -> None:
    """Hydra completes the keys, and does not expect a stage before them."""
    line = os.environ.get("COMP_LINE", "")
    flags, words = new_parser().parse_known_args(line.split()[1:])
    if request.startswith("query") and len(words) + line.endswith(" ") <= 1 and "=" not in line:
        done, comma, last = "".join(words).rpartition(",")
        return say(" ".join(done + comma + name for name in STAGES if name.startswith(last)))
    keys = words[1:] if words and "=" not in words[0] else words
    shorter = " ".join(["hstar", *["-m"] * flags.multirun, *keys]) + " " * line.endswith(" ")
    with patch.dict(os.environ, COMP_LINE=shorter), short_errors():
        Hydra("hstar", loader := Loader(_source(flags))).shell_completion(loader.primary, [request])
