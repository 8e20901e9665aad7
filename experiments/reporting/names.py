"""What the rows of a table are called, and which keys get a column."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from experiments.config.overrides import top_key
from experiments.reporting.jobs import SET_KEYS, RunRecord
from experiments.reporting.methods import Method, code_of
from experiments.reporting.provenance import flat, training_keys

_NO_COLUMN = (*SET_KEYS, "seed", "shard", "label", "trained")
GROUPS = ("heuristic", "search")
_SOURCES = ("experiment", "heuristic.model")  # which say where a recipe came from, and not what it is


class Names(NamedTuple):
    table: pd.DataFrame  # a row for each method
    keys: list[str]  # that have a column
    notes: list[str]  # on rows that only a digest tells apart


def named(methods: list[Method], root: Path) -> Names:
    """The labels lose the `keys` in `short_label` and `short_search`. `name` says all in one line."""
    values, keys = _columns(methods, root)
    texts = values[keys].to_numpy().tolist()
    rows = [_labels(method, keys, root) for method in methods]
    namesakes = defaultdict(list)
    for number, row in enumerate(rows):
        namesakes[row["short_label"], row["short_search"], *texts[number]].append(number)
    notes = []
    for (label, *_), numbers in ((name, numbers) for name, numbers in namesakes.items() if len(numbers) > 1):
        notes.append(
            f"The rows of {label} with a digest differ in {_difference([methods[n] for n in numbers])}."
        )
        for number in numbers:
            rows[number] |= {
                key: f"{rows[number][key]} ({methods[number].mark})" for key in ("label", "short_label")
            }
    for row, own in zip(rows, texts, strict=True):
        pieces = (f"{key}={text}" for key, text in zip(keys, own, strict=True) if text)
        row["name"] = ", ".join(filter(None, [row["short_label"], row["short_search"], *pieces]))
    return Names(values.join(pd.DataFrame(rows)), keys, list(dict.fromkeys(notes)))


def _columns(methods: list[Method], root: Path) -> tuple[pd.DataFrame, list[str]]:
    """The values of the keys that were swept or typed or that tell recipes apart, and the keys that a
    reader needs: each swept one that varies, and each of training that tells apart what labels do not."""
    jobs = [job for method in methods for job in method.jobs]
    swept = dict.fromkeys(key for job in jobs for key in job.manifest.get("swept", ()))
    recipes = [training_keys(method.jobs[0].manifest) for method in methods]
    typed = {key for job in jobs for key in job.overrides}
    trained = dict.fromkeys(
        key for recipe in recipes for key in recipe if not key.endswith(("_code_", "_target_"))
    )
    kinds = [method.jobs[0].manifest["heuristic"] or "" for method in methods]
    labels = [method.label or "" for method in methods]
    chosen: dict[str, list[str]] = {}
    listed: dict[str, list[str]] = {}

    def adds(texts: list[str], known: dict[str, list[str]], *names: list[str]) -> bool:
        before = list(zip(kinds, *names, *(v for k, v in known.items() if k not in _SOURCES), strict=True))
        return len(set(zip(before, texts, strict=True))) > len(set(before))

    for key in (
        *swept,
        *sorted(trained.keys() - swept, key=lambda key: (key not in typed, key.count("."), key)),
    ):
        if top_key(key) in _NO_COLUMN or key in GROUPS:
            continue
        texts = [
            _text(recipe[key]) if key in recipe else _merged((_value(job, key) for job in method.jobs), root)
            for method, recipe in zip(methods, recipes, strict=True)
        ]
        varies = _varies(pd.Series(texts), pd.Series(kinds))
        if varies and (key in swept or adds(texts, chosen, labels)):
            chosen[key] = texts
        if key in typed or key in chosen or (varies and adds(texts, listed)):
            listed[key] = texts
    for option in [key for key in trained if key in map(top_key, chosen) and key not in chosen]:
        texts = [_text(recipe.get(option)) for recipe in recipes]
        if _varies(pd.Series(texts), pd.Series(kinds)):  # `sampler.depth` means little without its sampler
            chosen[option] = listed[option] = texts
    options_first = dict.fromkeys(name for key in chosen for name in (top_key(key), key) if name in chosen)
    return pd.DataFrame(listed, index=range(len(methods))), list(options_first)


def _labels(method: Method, keys: list[str], root: Path) -> dict[str, Any]:
    manifests = [job.manifest for job in method.jobs if job.begun] or [method.jobs[0].manifest]
    jobs = [job for job in method.jobs if job.begun] or method.jobs[:1]

    def without_keys(job: RunRecord, label: str) -> str:
        text, pieces = job.manifest.get(label, "") + " ", job.manifest.get("label_pieces", {})
        for key in keys:
            short = key.removeprefix("heuristic." if label == "label" else "search.")
            text = text.replace(f" {pieces.get(key) or f'{short}={_value(job, key)}'} ", " ")
        return text[:-1]

    row = {name: _merged((m.get(name, "") for m in manifests), root) for name in ("label", "search_label")}
    for short, name in (("short_label", "label"), ("short_search", "search_label")):
        row[short] = _merged((without_keys(job, name) for job in jobs), root)
    kind = manifests[0].get("heuristic") or ""
    if "heuristic" in manifests[0].get("swept", ()) and not row["short_label"].startswith(kind):
        row["short_label"] += f" ({kind})"
    return {name: manifests[0].get(name) for name in GROUPS} | row


def _difference(methods: list[Method]) -> str:
    firsts = [method.jobs[0] for method in methods]
    settings = [dict(flat("", job.method)) for job in firsts]
    keys = sorted(key for key in set().union(*settings) if len({each.get(key) for each in settings}) > 1)
    words = [re.sub(r"(.*)\._code_", r"the code of \1", key.removeprefix("heuristic.model.")) for key in keys]
    if not words:
        return (
            "hstar's code" if len(set(map(code_of, firsts))) > 1 else "their models, which were trained twice"
        )
    return ", ".join(words[:5]) + " and more" * (len(words) > 5)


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
    if key in job.overrides:
        return _text(job.overrides[key])
    value = job.manifest["settings"]
    for name in key.split("."):
        value = value.get(name) if isinstance(value, dict) else None
    return "" if isinstance(value, str) and value in job.manifest.get("models", ()) else _text(value)


def _merged(texts: Iterable[str], root: Path) -> str:
    """Those of one row, such as the paths of its models, with `*` where they differ."""
    distinct = sorted({text.replace(f"={root}/", "=").removeprefix(f"{root}/") for text in texts})
    if len(distinct) == 1:
        return distinct[0]
    words = [re.split(r"(\W)", text) for text in distinct]
    head = _shared_start(words)
    tail = _shared_start([each[len(head) :][::-1] for each in words])[::-1]
    return "".join([*head, "*", *tail])


def _shared_start(lists: list[list[str]]) -> list[str]:
    return [same[0] for same in takewhile(lambda same: len(set(same)) == 1, zip(*lists, strict=False))]
