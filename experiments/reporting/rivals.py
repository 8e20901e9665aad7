"""Which methods are rivals, in what order they stand, and whom each is paired with.

A method is a *rival* (its heuristic, with the keys that belong to that) at a *setting* (its search, with the
keys of that). Methods at equal settings form a *group*. If no two do, they are all one group.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from experiments.config.overrides import top_key
from experiments.reporting.choices import Layout, matches, words_of
from experiments.reporting.methods import Method
from experiments.reporting.statistics.pairs import NOBODY
from search.domain import Array
from search.support.files import digest

_OF_SETTINGS = ("search", "limits", "threads", "device")


def is_of_setting(key: str) -> bool:
    return top_key(key) in _OF_SETTINGS


def described(names: pd.DataFrame, keys: list[str], methods: list[Method], layout: Layout) -> pd.DataFrame:
    """Each method's `rival` and `setting` in the reader's words, the `setting_key` that tells settings apart,
    and its `place` among `table.rows`, if it is shown. A table in which those name no method stays whole."""
    rows: list[dict[Any, Any]] = _without_shared_limits(names).to_dict("records")
    own, others = [key for key in keys if not is_of_setting(key)], list(filter(is_of_setting, keys))
    searches_differ, contents = names["short_search"].nunique() > 1, dict[Any, str]()
    variants = names[["short_label", *own]].drop_duplicates()["short_label"].value_counts()
    for row, method in sorted(zip(rows, methods, strict=True), key=lambda pair: not _has_begun(pair[1])):
        search = layout.renamed(row["short_search"]) * searches_differ
        is_named = method.label and variants[row["short_label"]] == 1
        details = "" if is_named else phrase("", row, own, layout)
        row["rival"] = with_details(layout.renamed(row["short_label"]), details)
        row["setting"] = phrase(search, row, others, layout)
        shown = row["short_search"], *(row[key] for key in others)
        content = digest([method.jobs[0].method.get(name) for name in _OF_SETTINGS[:2]])
        contents.setdefault(shown, content)  # a job that has not begun has only its words
        row["setting_key"] = digest([shown, content if _has_begun(method) else contents[shown]])
        row["place"] = next((n for n, text in enumerate(layout.rows) if matches(text, words_of(row))), np.nan)
    table = pd.DataFrame(rows)
    return table if table["place"].notna().any() else table.assign(place=0)


def phrase(first: str, row: Any, keys: Sequence[str], layout: Layout) -> str:
    """Such as `astar, weight 2, batch size 100`."""
    return ", ".join(
        filter(None, [first, *(f"{layout.key_name(key)} {row[key]}" for key in keys if row[key])])
    )


def with_details(name: str, details: str) -> str:
    return f"{name} ({details})" if details else name


def in_order(summary: pd.DataFrame, first: Sequence[str], keys: Sequence[str]) -> pd.DataFrame:
    """By the `first` columns, then by the keys, with numbers as numbers."""
    numbers = pd.DataFrame({f"number {key}": pd.to_numeric(summary[key], errors="coerce") for key in keys})
    order = [*first, *(name for key in keys for name in (f"number {key}", key))]
    return summary.loc[summary.join(numbers).sort_values(order, na_position="first", kind="stable").index]


def grouped(summary: pd.DataFrame, keys: list[str]) -> "pd.Series[int]":
    """The group of each method that is shown, in the order of the tables."""
    shown = summary[summary["place"].notna()]
    if shown["setting_key"].is_unique:
        return pd.Series(0, shown.sort_values("place", kind="stable").index)
    if others := list(filter(is_of_setting, keys)):
        shown = in_order(shown, ["short_search"], others)
    shown = shown.sort_values("place", kind="stable")
    return pd.Series(pd.factorize(shown["setting_key"])[0], shown.index).sort_values(kind="stable")


def baselines(summary: pd.DataFrame, groups: "pd.Series[int]", words: str | None) -> Array:
    """Each method's baseline: the first of its group that has these `words`, or else the best coverage.
    Of those with equal coverage, an admissible one is the classical choice.

    Where `words` name none of a group, and for a method that is alone in its group, it is that of another.
    """
    rows = summary.to_dict("index")
    named = [number for number, row in rows.items() if words and matches(words, words_of(row))]
    members = {group: list(own.index) for group, own in groups.groupby(groups)}
    chosen = {
        group: next((number for number in own if number in named), None)
        if named
        else max(own, key=lambda number: (rows[number]["solved_rate"], rows[number]["admissible"] is True))
        for group, own in members.items()
    }
    general = named[0] if named else chosen[max(members, key=lambda group: len(members[group]))]
    opponents = np.full(len(summary), NOBODY)
    for group, own in members.items():
        opponents[own] = general if chosen[group] is None or len(own) == 1 else chosen[group]
    return np.where(opponents == np.arange(len(summary)), NOBODY, opponents)


def _without_shared_limits(names: pd.DataFrame) -> pd.DataFrame:
    """They go from `short_search` to `all_searches`, and so from each row to a note."""
    words = names["short_search"].str.split(" ")
    shared = [
        word for word in words.iloc[0] if word.startswith("limits.") and all(word in own for own in words)
    ]
    rest = [" ".join(word for word in own if word not in shared) for own in words]
    return names.assign(short_search=rest, all_searches=" ".join(shared))


def _has_begun(method: Method) -> bool:
    return "words" not in method.jobs[0].manifest["settings"]
