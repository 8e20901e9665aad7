"""The `hstar` command. It imports little, so that `--help` answers at once."""

import io
import os
import sys
from collections.abc import Sequence

from experiments.cli.flags import new_parser, stages_and_keys
from experiments.cli.help import OVERVIEW, stage_help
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
    flags, words = (parser := new_parser()).parse_known_args(argv)
    try:
        stages, keys = stages_and_keys(words)
        if flags.version:
            from importlib.metadata import version

            say(f"hstar {version('hstar')}")
        elif flags.help or not argv:
            parser.description = stage_help(stages) if stages else OVERVIEW
            parser.print_help()
            parser.exit(0 if flags.help else 2)
        else:
            from experiments.cli.actions import act

            act(flags, stages, keys)
    except (InputError, OSError) as error:
        warn(f"hstar: {error}")
        return 1
    except MemoryError as error:
        warn(f"hstar: out of memory. {error}".rstrip())
        return 1
    return 0
