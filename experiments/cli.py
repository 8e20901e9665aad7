"""The `hstar` command. It imports little, so that `--help` answers at once."""

import argparse
import io
import os
import sys
from collections.abc import Sequence

from experiments.stages import COMMON_KEYS, STAGES
from experiments.terminal import warn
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
    arguments, overrides = parser.parse_known_args(argv)
    if arguments.stage is None:
        parser.print_help()
        return 2
    from experiments.launch import launch

    try:
        launch(arguments.stage, overrides, sweep=arguments.multirun, config_dir=arguments.config_dir)
    except (InputError, OSError) as error:
        warn(f"hstar: {error}")
        return 1
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="hstar",
        usage="hstar <stage> [-m] [key=value ...]",
        description="Learned heuristics, pattern databases and heuristic search.",
        epilog="Begin with `hstar reproduce experiment=quickstart`. `hstar <stage> --help` lists keys.",
    )
    stages = parser.add_subparsers(dest="stage", title="stages", metavar="<stage>")
    for name, stage in STAGES.items():
        command = stages.add_parser(
            name,
            help=stage.summary,
            prog=f"hstar {name}",
            usage="%(prog)s [-m] [key=value ...]",
            description=stage.summary,
            epilog=f"keys:\n  {' '.join(stage.keys)}\n  {' '.join(COMMON_KEYS)}\n\n"
            f"example:\n  hstar {name} {stage.example}",
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
        command.add_argument(
            "-m", "--multirun", action="store_true", help="sweep over values such as seed=0,1,2"
        )
        command.add_argument("--config-dir", metavar="DIR", help="a folder of your own config groups")
    return parser


if __name__ == "__main__":
    main()
