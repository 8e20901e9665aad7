"""The text of `--help`. It is read from the config files, so that nothing slow is imported."""

import re
import textwrap

from experiments import CONF
from experiments.stages.catalogue import COMMON_KEYS, STAGES

_CHAIN = ["train", "solve", "report"]
_CHAIN_KEYS = "-m seed=0,1,2 train.steps=3000 instances=random:100 out=runs/seeds"
_STAGES = "\n".join(f"  {name:<16}{stage.summary}" for name, stage in STAGES.items())
OVERVIEW = f"""Learned heuristics, pattern databases and heuristic search.

stages (those joined by commas run in turn):
{_STAGES}

examples:
  hstar reproduce experiment=quickstart
  hstar solve state=8,6,7,2,5,4,3,0,1
  hstar train,solve,report {_CHAIN_KEYS}

`hstar <stage> --help` lists a stage's keys."""

_LAUNCHERS = "where a sweep runs: basic (in turn), joblib, submitit_local or submitit_slurm"


def stage_help(names: list[str]) -> str:
    own = [key for name in names for key in STAGES[name].keys]
    lines = [_line(key, _meaning(key)) for key in dict.fromkeys([*own, *COMMON_KEYS])]
    examples = [f"  hstar {name} {words}".rstrip() for name in names for words in STAGES[name].examples]
    if set(_CHAIN) & set(names):
        examples.append(f"  hstar {','.join(_CHAIN)} {_CHAIN_KEYS}")
    return "\n".join(
        [
            "; then ".join(STAGES[name].summary for name in names),
            "\nkeys (with defaults):",
            *lines,
            _line("hydra/launcher", _LAUNCHERS),
            "\n--cfg job shows every key of the options that a command selects.\n\nexamples:",
            *examples,
        ]
    )


def _line(key: str, text: str) -> str:
    return textwrap.fill(text, 100, initial_indent=f"  {key:<16}", subsequent_indent=" " * 18)


def _meaning(key: str) -> str:
    """Its comment in config.yaml, after a group's options and before any default."""
    line = re.search(rf"^{key}: ?(.*?) +# (.*)", (CONF / "config.yaml").read_text("utf-8"), re.MULTILINE)
    assert line is not None
    options = ", ".join(sorted(file.stem for file in (CONF / key).glob("*.yaml")))
    default = line[1].replace("${user_cache:", "in the user's cache: ").strip('{}"').removesuffix("null")
    return f"{options}: " * bool(options) + line[2] + f" ({default})" * bool(default)
