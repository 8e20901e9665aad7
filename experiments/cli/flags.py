"""The command's flags, by Hydra's names. They may stand anywhere among the stage and its keys."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from experiments.options import unknown
from experiments.stages.catalogue import STAGES
from search.errors import InputError

_INFO = ("all", "config", "defaults", "defaults-tree", "plugins", "searchpath")


def new_parser() -> argparse.ArgumentParser:
    layout, usage = argparse.RawDescriptionHelpFormatter, "hstar <stage> [-m] [key=value ...]"
    parser = argparse.ArgumentParser("hstar", usage, formatter_class=layout, add_help=False)
    add, folder = parser.add_argument, lambda text: Path(text).expanduser()
    add("-h", "--help", action="store_true", help="list the stages, or a stage's keys")
    add("-m", "--multirun", action="store_true", help="sweep over values such as seed=0,1,2")
    add("-c", "--cfg", choices=("job", "hydra", "all"), help="show the config, and run nothing")
    add("--resolve", action="store_true", help=argparse.SUPPRESS)  # --cfg always does
    add(
        "-i",
        "--info",
        nargs="?",
        const="all",
        choices=_INFO,
        metavar="WHAT",
        help="show how Hydra composes it",
    )
    add("-cd", "--config-dir", type=folder, metavar="DIR", help="a folder of your own config groups")
    add(
        "-cp",
        "--config-path",
        type=folder,
        metavar="DIR",
        help="the folder of a primary config, such as RUN/.hydra",
    )
    add("-cn", "--config-name", metavar="NAME", help="its name (config)")
    add("-sc", "--shell-completion", metavar="WHAT", help='tab completion: eval "$(hstar -sc install=bash)"')
    add("--version", action="store_true", help="show the version")
    return parser


def stages_and_keys(words: Sequence[str]) -> tuple[list[str], list[str]]:
    """Of the words that are no flags. A config file may name the stages instead."""
    for flag in (word for word in words if word.startswith("-")):
        raise InputError(f"unknown flag {flag}. `hstar --help` lists the flags; a key is typed as key=value")
    if not words or "=" in words[0] or words[0].startswith("~"):
        return [], list(words)
    for name in (name for name in words[0].split(",") if name not in STAGES):
        raise unknown("stage", name, STAGES)
    return list(dict.fromkeys(words[0].split(","))), list(words[1:])
