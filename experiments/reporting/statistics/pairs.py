"""Each method against a baseline, instance by instance, on those that both solved in all their runs."""

from collections.abc import Sequence
from typing import cast

import numpy as np
import pandas as pd

from experiments.inputs.formats import at_optimum
from experiments.reporting.sections import Section
from experiments.reporting.statistics.effort import always_solved
from experiments.reporting.statistics.intervals import spread, welch
from search.errors import InputError

_LEAST = {"generated": 1, "seconds": 1e-6}  # that is recorded; a start at the goal has less, and no logarithm
_MOST_NAMED = 12
_CELL = ["method", "seed", "state"]


def against_baseline(section: Section, words: str | None) -> pd.DataFrame:
    """The comparisons in the order of the section's table, with the names of the methods.

    The baseline is the first method with all these `words` in its name, or else with the best coverage.
    """
    summary = section.summary
    named = _matches(summary, words) if words else pd.Series([False])
    baseline = cast(int, (named if named.any() else summary["solved"] / summary["attempted"]).idxmax())
    pairs = compare(section.rows, baseline).assign(baseline=summary["name"][baseline])
    names = ["heuristic", "label", "search", "search_label", "short_label", "short_search", *section.keys]
    return summary[[*names, "commit", "model_commit", "config", "seeds", "hardware"]].join(pairs, how="inner")


def require_baseline(sections: Sequence[Section], words: str) -> None:
    solving = [section.summary for section in sections if section.stage == "solve"]
    if not any(_matches(summary, words).any() for summary in solving):
        names = dict.fromkeys(name for summary in solving for name in summary["name"])
        raise InputError(f"baseline={words} names no method; there are {'; '.join([*names][:_MOST_NAMED])}")


def _matches(summary: pd.DataFrame, words: str) -> "pd.Series[bool]":
    wanted = set(words.replace(", ", " ").split())
    names = [f"{r.name} heuristic={r.heuristic} search={r.search}" for r in summary.itertuples()]
    return pd.Series([wanted <= set(name.replace(", ", " ").split()) for name in names], summary.index)


def compare(rows: pd.DataFrame, baseline: int) -> pd.DataFrame:
    """A row for each other method that shares an instance with the baseline.

    Cost is compared by the mean difference, and effort by the geometric mean of the ratios. Of the intervals
    over instances and over seeds, each has the wider.
    """
    rows = always_solved(rows)
    logs = {name: np.log(rows[name].clip(lower=least)) for name, least in _LEAST.items()}
    cells = rows.assign(**logs).groupby(_CELL)[["cost", *_LEAST]].mean().reset_index()
    base = cells[cells["method"] == baseline].drop(columns="method")
    own = cells[(cells["method"] != baseline) & cells["state"].isin(base["state"])]
    if own.empty:
        return pd.DataFrame()
    theirs = own[["method", "state"]].drop_duplicates().merge(base)
    sides = [side.set_index(_CELL).sort_index() for side in (own, theirs)]
    first, second = (side.groupby(["method", "state"]).mean() for side in sides)
    differences = first - second
    mean = differences.groupby("method").mean()
    width = np.fmax(spread(differences, "state").half_width, _over_seeds(*sides))
    tied = at_optimum(first["cost"], second["cost"], None)
    outcomes = {
        "pairs": 1,
        "cheaper": (differences["cost"] < 0) & ~tied,
        "tied": tied,
        "dearer": (differences["cost"] > 0) & ~tied,
    }
    table = pd.DataFrame(outcomes).groupby("method").sum()
    for end, values in (("", mean), ("_low", mean - width), ("_high", mean + width)):
        table[f"cost_difference{end}"] = values["cost"]
        for name in _LEAST:
            table[f"{name}_ratio{end}"] = np.exp(values[name])
    return table


def _over_seeds(own: pd.DataFrame, theirs: pd.DataFrame) -> pd.DataFrame:
    """Seed by seed where both ran the same seeds on the same instances, and otherwise by Welch's rule."""
    differences = own - theirs
    matched = differences.notna().groupby("method").all()
    residuals = (side - side.groupby(["method", "state"]).transform("mean") for side in (own, theirs))
    unmatched = welch(*(spread(each, "seed") for each in residuals)).half_width
    return spread(differences, "seed").half_width.where(matched, unmatched)
