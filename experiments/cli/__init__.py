"""The `hstar` command. It imports little, so that `--help` answers at once."""

import io
import os
import sys
from argparse import SUPPRESS, ArgumentParser, RawDescriptionHelpFormatter
from collections.abc import Sequence
from pathlib import Path

from experiments.cli.help import OVERVIEW, stage_help
from experiments.stages.catalogue import stages_in
from experiments.terminal import say, warn
from search.errors import InputError

INTERRUPTED = 130
_INFO = ("all", "config", "defaults", "defaults-tree", "plugins", "searchpath")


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
    flags, words = (parser := _parser()).parse_known_args(argv)
    try:
        for flag in (word for word in words if word.startswith("-")):
            raise InputError(
                f"unknown flag {flag}. `hstar --help` lists the flags; a key is typed as key=value"
            )
        names_stages = words and "=" not in words[0] and not words[0].startswith("~")  # or a config file does
        stages = stages_in(words.pop(0)) if names_stages else []
        if flags.version:
            from importlib.metadata import version

            say(f"hstar {version('hstar')}")
        elif flags.help or not argv:
            parser.description = stage_help(stages) if stages else OVERVIEW
            parser.print_help()
            parser.exit(0 if flags.help else 2)
        else:
            from experiments.cli.command import act, complete

            if flags.shell_completion:
                complete(flags.shell_completion, parser)
            else:
                act(flags, stages, words)
    except (InputError, OSError) as error:
        warn(f"hstar: {error}")
        return 1
    except MemoryError as error:
        warn(f"hstar: out of memory. {error}".rstrip())
        return 1
    return 0


def _parser() -> ArgumentParser:
    """The flags have Hydra's names, and may stand anywhere among the stage and its keys."""
    usage = "hstar <stage> [-m] [key=value ...]"
    parser = ArgumentParser("hstar", usage, formatter_class=RawDescriptionHelpFormatter, add_help=False)
    add, folder = parser.add_argument, lambda text: Path(text).expanduser()
    add("-h", "--help", action="store_true", help="list the stages, or a stage's keys")
    add("-m", "--multirun", action="store_true", help="sweep over values such as seed=0,1,2")
    add("-c", "--cfg", choices=("job", "hydra", "all"), help="show the config, and run nothing")
    add("--resolve", action="store_true", help=SUPPRESS)  # --cfg always does
    add("-i", "--info", nargs="?", const="all", choices=_INFO, metavar="WHAT", help="show what Hydra finds")
    add("-cd", "--config-dir", type=folder, metavar="DIR", help="a folder of your own config groups")
    add("-cp", "--config-path", type=folder, metavar="DIR", help="a primary config's folder, as RUN/.hydra")
    add("-cn", "--config-name", metavar="NAME", help="its name (config)")
    add("-sc", "--shell-completion", metavar="WHAT", help='tab completion: eval "$(hstar -sc install=bash)"')
    add("--version", action="store_true", help="show the version")
    return parser
