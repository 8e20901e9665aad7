"""Which runs share a row of a table, and what the row is called.

A method is a label, a search and a value for each swept key. Its runs differ in seed or shard.
"""

import json
import re
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from experiments.config.overrides import top_key
from experiments.reporting.jobs import SET_KEYS, RunRecord, any_seed, missing_shards
from experiments.reporting.provenance import training_keys
from search.support.files import digest

_NOT_OF_METHODS = (*SET_KEYS, "seed", "shard", "label")
_GROUPS = ("heuristic", "search")


class Method(NamedTuple):
    label: str
    search_label: str
    values: dict[str, str]  # of the swept keys
    jobs: list[RunRecord]


def group(jobs: list[RunRecord], root: Path) -> list[Method]:
    """A key that one sweep varies sets all these jobs apart, so a lone run joins the row that it equals."""
    listed = (key for job in jobs for key in (*job.manifest.get("swept", ()), *training_keys(job.manifest)))
    keys = [key for key in dict.fromkeys(listed) if top_key(key) not in _NOT_OF_METHODS]
    namesakes = defaultdict(list)
    for job in jobs:
        labels = (job.manifest["label"], job.manifest.get("search_label", ""))
        texts = (*labels, *(_value(job, key) for key in keys))
        label, *rest = (_shortened(text, root) for text in texts)
        namesakes[labels[0] if job.named else label, *rest].append(job)
    for alike in namesakes.values():
        trained = [(job, job.model_seed) for job in alike if job.model_seed is not None]
        if len({seed for _, seed in trained}) > 1:
            for job, seed in trained:
                job.seed = seed
    return [
        Method(label + suffix, search, dict(zip(keys, values, strict=True)), [*own, *missing_shards(own)])
        for (label, search, *values), alike in namesakes.items()
        for suffix, own in _told_apart(alike).items()
    ]


def named(methods: list[Method]) -> tuple[pd.DataFrame, list[str], str | None]:
    """A row for each method; the keys that need a column; and the numeric one with the most values.

    The labels lose those keys in `short_label` and `short_search`. `name` says all in one line, and `family`
    all but the numeric key.
    """
    values = pd.DataFrame([method.values for method in methods], index=range(len(methods)))
    values = values.drop(columns=list(_GROUPS), errors="ignore")
    kinds = pd.Series([method.jobs[0].manifest["heuristic"] or "" for method in methods])
    keys = [str(key) for key in values if _varies(values[key], kinds)]
    numeric = [
        key for key in keys if pd.to_numeric(values[key].replace("", "0"), errors="coerce").notna().all()
    ]
    along = max(numeric, key=lambda key: values[key].nunique(), default=None)
    names = []
    for method in methods:
        label, search = (
            _without(method.label, keys, "heuristic."),
            _without(method.search_label, keys, "search."),
        )
        if not label.startswith(method.values.get("heuristic", "")):
            label += f" ({method.values['heuristic']})"
        parts = {"label": label, "": search} | {
            k: f"{k}={method.values[k]}" for k in keys if method.values[k]
        }
        name, family = (", ".join(v for k, v in parts.items() if v and k != out) for out in (None, along))
        names.append({"short_label": label, "short_search": search, "name": name, "family": family})
    return values.join(pd.DataFrame(names)), keys, along


def _varies(values: "pd.Series[str]", kinds: "pd.Series[str]") -> bool:
    """Not if all that differs is that another kind of heuristic has no such key."""
    return values[values != ""].nunique() > 1 or values.groupby(kinds).nunique().max() > 1


def _text(value: Any) -> str:
    """One spelling for each value, whether it was typed or recorded."""
    if isinstance(value, str):
        with suppress(ValueError):
            return f"{float(value):.15g}"
        return value.strip("\"'")
    return "" if value is None else json.dumps(value, separators=(",", ":")).removesuffix(".0")


def _value(job: RunRecord, key: str) -> str:
    if key in _GROUPS:
        return job.manifest.get(key) or ""
    if key in job.overrides:
        return _text(job.overrides[key])
    value = job.manifest["settings"]
    for name in key.split("."):
        value = value.get(name) if isinstance(value, dict) else None
    return "" if key == "heuristic.model" else _text(value)


def _shortened(label: str, root: Path) -> str:
    return any_seed(label.replace(f"={root}/", "=").removeprefix(f"{root}/"))


def _without(label: str, keys: list[str], prefix: str) -> str:
    for key in keys:
        label = re.sub(rf" {re.escape(key.removeprefix(prefix))}=.*?(?= [\w.]+=| \(\w{{8}}\)$|$)", "", label)
    return label


def _any_model(settings: Any) -> Any:
    if isinstance(settings, dict):
        return {key: _any_model(value) for key, value in settings.items() if key != "model"}
    return list(map(_any_model, settings)) if isinstance(settings, list) else settings


def _told_apart(jobs: list[RunRecord]) -> dict[str, list[RunRecord]]:
    """By a suffix. A default label names a file or a model by its path, which may have held other things.

    A given label pools several models, but not several heuristics or options.
    """
    by_content, by_path = defaultdict(list), defaultdict(set)
    for job in jobs:
        heuristic, search = map(job.manifest["settings"].get, _GROUPS)
        content = digest([_any_model(heuristic) if job.named else heuristic, search])
        by_content[f" ({content[:8]})"].append(job)
        if job.begun:
            by_path[None if job.named else job.model_seed].add(content)
    return by_content if any(len(contents) > 1 for contents in by_path.values()) else {"": jobs}
