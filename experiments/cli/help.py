"""The text of `--help`. It names the options of a group by its files, and imports none of them."""

import textwrap
from pathlib import Path

from experiments.stages import COMMON_KEYS, STAGES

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

# `{}` stands for the names of a group's options.
_KEYS = {
    "domain": "{} (puzzle8); with keys such as domain.goal, domain.size or domain.file",
    "heuristic": "{} (the domain's best); with keys such as heuristic.partition or heuristic.model",
    "search": "{} (the best for the heuristic); with keys such as search.weight, search.batch_size or "
    "search.width",
    "model": "{} (small); with keys such as model.width, model.batch_size or model.learning_rate",
    "target": "{} (value_iteration); with keys such as target.horizon or target.refresh_steps",
    "experiment": "{}",
    "train": "the budget: train.seconds (180) or train.steps",
    "instances": "random:N, a file, or a public set such as korf100 or deepcubea",
    "state": "one instance, as typed",
    "first": "take only the first N instances",
    "shard": "I/N takes every Nth instance from the Ith; with -m, all/N makes N jobs",
    "limits": "for each instance: limits.seconds, limits.nodes, limits.memory_mb",
    "depth": "the greatest distance to count",
    "label": "the run's name in reports",
    "topic": "distances, depth, iterations, weights or cup",
    "runs": "the folder of runs to read (runs)",
    "baseline": "the method that the others are compared with",
    "only": "run only the steps whose name contains this text",
    "remove": "keys from the list, or their beginnings, joined by commas; or all",
    "overwrite": "true discards the results that lie in out",
    "seed": "of random instances and of training (0)",
    "threads": "how many cores to use (all, or a job's share of them)",
    "device": "the torch device (cpu)",
    "out": "the folder of the run or sweep (below runs/)",
    "store": "the folder of built tables (in the user's cache)",
    "data_dir": "the folder of downloaded sets (in the user's cache)",
}
_LAUNCHERS = "where a sweep runs: basic (in turn), joblib, submitit_local or submitit_slurm"


def stage_help(names: list[str]) -> str:
    own = [key for name in names for key in STAGES[name].keys]
    lines = [_line(key, _KEYS[key].format(_options(key))) for key in dict.fromkeys([*own, *COMMON_KEYS])]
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


def _options(group: str) -> str:
    return ", ".join(
        sorted(file.stem for file in (Path(__file__).parents[2] / "conf" / group).glob("*.yaml"))
    )
