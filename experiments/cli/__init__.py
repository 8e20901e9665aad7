"""The `hstar` command. It imports little, so that `--help` answers at once."""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from experiments.cli.help import OVERVIEW, stage_help
from experiments.options import unknown
from experiments.stages import STAGES
from experiments.terminal import say, warn
from search.errors import InputError

INTERRUPTED = 130


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a node's name may lie outside the locale
    try:
        sys.exit(run(sys.argv[1:]))
    except KeyboardInterrupt:
        warn("hstar: interrupted. What was finished is kept, and the same command goes on from there.")
        sys.stdout.flush()
        os._exit(INTERRUPTED)  # an ordinary exit would wait for a thread that is compiling


def run(argv: Sequence[str]) -> int:
    """Run one command, and return its exit status."""
    parser = _parser()
    arguments, words = parser.parse_known_args(argv)
    try:
        for flag in (word for word in words if word.startswith("-")):
            raise InputError(
                f"unknown flag {flag}. `hstar --help` lists the flags; a key is typed as key=value"
            )
        if arguments.version:
            from importlib.metadata import version

            say(f"hstar {version('hstar')}")
            return 0
        stages = list(dict.fromkeys(words[0].split(","))) if words else []
        for name in (name for name in stages if name not in STAGES):
            raise unknown("stage", name, STAGES)
        if arguments.help or not stages:
            parser.description = stage_help(stages) if stages else OVERVIEW
            parser.print_help()
            parser.exit(0 if arguments.help else 2)
        from experiments.cli.command import run_command

        folder = arguments.config_dir and arguments.config_dir.expanduser()
        run_command(stages, words[1:], sweep=arguments.multirun, config_dir=folder, show=arguments.cfg)
    except (InputError, OSError) as error:
        warn(f"hstar: {error}")
        return 1
    except MemoryError as error:
        warn(f"hstar: out of memory. {error}".rstrip())
        return 1
    return 0


def _parser() -> argparse.ArgumentParser:
    """The flags, by Hydra's names. They may stand anywhere among the stage and its keys."""
    parser = argparse.ArgumentParser(
        prog="hstar",
        usage="hstar <stage> [-m] [key=value ...]",
        formatter_class=argparse.RawDescriptionHelpFormatter,
        add_help=False,
    )
    add = parser.add_argument
    add("-h", "--help", action="store_true", help="list the stages, or a stage's keys")
    add("-m", "--multirun", action="store_true", help="sweep over values such as seed=0,1,2")
    add("-c", "--cfg", choices=("job", "hydra", "all"), help="show the config, and run nothing")
    add("--resolve", action="store_true", help=argparse.SUPPRESS)  # --cfg always does
    add("-cd", "--config-dir", type=Path, metavar="DIR", help="a folder of your own config groups")
    add("--version", action="store_true", help="show the version")
    return parser
