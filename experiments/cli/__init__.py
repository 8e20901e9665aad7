"""The `hstar` command: its flags and its help. It imports little, so that `--help` answers at once."""

import io
import os
import re
import sys
from argparse import SUPPRESS, ArgumentParser, RawDescriptionHelpFormatter
from pathlib import Path

from experiments import CONF
from experiments.stages.catalogue import STAGES, keys_read_by, stages_in
from experiments.terminal import say, warn
from search.errors import InputError

_CHAIN = "train,solve,report -m seed=0,1,2 train.steps=3000 instances=random:100 out=runs/seeds"
_INFO = ("all", "config", "defaults", "defaults-tree", "plugins", "searchpath")


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a node's name may lie outside the locale
    try:
        sys.exit(run(sys.argv[1:]))
    except KeyboardInterrupt:
        warn("hstar: interrupted. What was finished is kept, and the same command goes on from there.")
        sys.stdout.flush()
        os._exit(130)  # an ordinary exit would wait for a thread that is compiling


def run(argv: list[str]) -> int:
    """Run one command, and return its exit status."""
    flags, words = (parser := _parser()).parse_known_args(argv)
    try:
        for flag in (word for word in words if word.startswith("-")):
            raise InputError(f"unknown flag {flag}. `hstar --help` lists them; a key is typed as key=value")
        names_stages = words and "=" not in words[0] and not words[0].startswith("~")  # or a config file does
        stages = stages_in(words.pop(0)) if names_stages else []
        if flags.version:
            from importlib.metadata import version

            say(f"hstar {version('hstar')}")
        elif flags.help or not argv:
            _print_help(parser, stages)
            parser.exit(0 if flags.help else 2)
        else:
            from experiments.cli.command import act

            act(parser, flags, stages, words)
    except (InputError, OSError, MemoryError) as error:
        warn(f"hstar: {'out of memory. ' * isinstance(error, MemoryError)}{error}".rstrip())
        return 1
    return 0


def _parser() -> ArgumentParser:
    """The flags have Hydra's names, and may stand anywhere among the stage and its keys."""
    usage = "hstar <stage> [-m] [key=value ...]"
    parser = ArgumentParser("hstar", usage, formatter_class=RawDescriptionHelpFormatter, add_help=False)
    add, folder = parser.add_argument, lambda text: Path(text).expanduser()
    add("-h", "--help", action="store_true", help="list the stages, or after a stage its keys")
    add("-m", "--multirun", action="store_true", help="sweep over values such as seed=0,1,2")
    add("-c", "--cfg", choices=("job", "hydra", "all"), help="show every key of a command, and run nothing")
    add("--resolve", action="store_true", help=SUPPRESS)  # --cfg always does
    add("-i", "--info", nargs="?", const="all", choices=_INFO, metavar="WHAT", help="show what Hydra finds")
    add("-cd", "--config-dir", type=folder, metavar="DIR", help="a folder of your own config groups")
    add("-cp", "--config-path", type=folder, metavar="DIR", help="a primary config's folder, as RUN/.hydra")
    add("-cn", "--config-name", metavar="NAME", help="its name (config)")
    add("-sc", "--shell-completion", metavar="WHAT", help='tab completion: eval "$(hstar -sc install=bash)"')
    add("--version", action="store_true", help="show the version")
    return parser


def _print_help(parser: ArgumentParser, stages: list[str]) -> None:
    if stages:
        title, parser.description = "keys (with defaults)", "; then ".join(STAGES[s].summary for s in stages)
        rows = {key: _meaning(key) for stage in stages for key in keys_read_by(stage)}
        rows["hydra/launcher"] = "where a sweep runs: basic, joblib, submitit_local or submitit_slurm"
    else:
        title, parser.description = "stages (commas run them in turn)", "Learned heuristics, PDBs and search."
        rows = {name: stage.summary for name, stage in STAGES.items()}
    parser._positionals.title = title  # since argparse lists those first
    for name, text in rows.items():
        parser.add_argument(name, help=text)
    examples = [f"{s} {keys}" for s in stages or ("reproduce", "solve") for keys in STAGES[s].examples]
    parser.epilog = "\n  hstar ".join(["examples:", *map(str.strip, examples), _CHAIN])
    parser.print_help()


def _meaning(key: str) -> str:
    """Its comment in config.yaml, after a group's options and before any default."""
    [(value, comment)] = re.findall(rf"(?m)^{key}: ?(.*?) +# (.*)", (CONF / "config.yaml").read_text("utf-8"))
    options = ", ".join(sorted(file.stem for file in (CONF / key).glob("*.yaml")))
    default = value.replace("${user_cache:", "in the user's cache: ").strip('{}"').removesuffix("null")
    return f"{options}: " * bool(options) + comment + f" ({default})" * bool(default)
