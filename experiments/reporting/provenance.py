"""What stands behind a table: the commit, config, seeds and hardware of its runs, and their commands."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any

from experiments.config.overrides import top_key
from experiments.stages.catalogue import TRAINING_KEYS
from experiments.storage.identity import recipe_of
from experiments.storage.manifests import throughout

RUNS = "runs.csv"
FACTS = ("commit", "model_commit", "config", "seeds", "hardware")
_MOST_COMMANDS = 8
_TOLD_ELSEWHERE = ("seed", "shard", "threads", "label")


def facts(manifests: Sequence[Mapping[str, Any]], seeds: Iterable[int]) -> dict[str, str]:
    """The config is what all the runs share."""
    configs = [dict(flat("", m["settings"])) | dict(flat("", training_keys(m))) for m in manifests] or [{}]
    shared = {key: value for key, value in configs[0].items() if all(c.get(key) == value for c in configs)}
    models = (model for m in manifests for model in m.get("models", {}).values())
    return {
        "commit": ", ".join(sorted({each for m in manifests for each in throughout(m, "code_version")})),
        "model_commit": ", ".join(sorted({str(model["code_version"]) for model in models})),
        "config": " ".join(f"{key}={value}" for key, value in shared.items() if key not in _TOLD_ELSEWHERE),
        "seeds": _ranges(sorted(set(seeds))),
        "hardware": "; ".join(sorted(set(map(_machine, manifests)))),
    }


def training_keys(manifest: Mapping[str, Any]) -> dict[str, Any]:
    """How its model was trained."""
    recipes = map(recipe_of, manifest.get("models", {}).values())
    return {
        key: value for recipe in recipes for key, value in recipe.items() if top_key(key) in TRAINING_KEYS
    }


def commands(lines: Iterable[str]) -> list[str]:
    distinct = [line for line in dict.fromkeys(lines) if line]
    rest = len(distinct) - _MOST_COMMANDS
    return distinct[:_MOST_COMMANDS] + ([f"# and {rest:,} more, in {RUNS}"] if rest > 0 else [])


def _machine(manifest: Mapping[str, Any]) -> str:
    hardware, threads = (" and ".join(map(str, throughout(manifest, key))) for key in ("hardware", "threads"))
    device = manifest.get("device", "cpu")
    return f"{hardware}, threads={threads}" + f", device={device}" * (device != "cpu")


def flat(key: str, value: Any) -> Iterator[tuple[str, str]]:
    """A group stands as its name, as on the command line."""
    if isinstance(value, dict):
        for name, part in value.items():
            yield from flat(key if name in ("name", key) else f"{key}.{name}".lstrip("."), part)
    elif value is not None:
        yield key, value if isinstance(value, str) else json.dumps(value, separators=(",", ":"))


def _ranges(numbers: list[int]) -> str:
    """`0 to 3, 7` for 0, 1, 2, 3 and 7."""
    runs = [[n for _, n in run] for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0])]
    return ", ".join(f"{run[0]} to {run[-1]}" if len(run) > 3 else ", ".join(map(str, run)) for run in runs)
