"""How close a heuristic comes to the true distances."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from search.domain import Array
from search.expansion import successors, to_rows
from search.heuristic import Heuristic
from search.rounding import overestimates

QUALITY, BY_DISTANCE = "quality.csv", "by_distance.csv"
_TOTALS = {"min_h": "min", "max_h": "max", "max_overestimate": "max"}  # the others add up


def tally(heuristic: Heuristic, batches: Iterable[tuple[Array, ...]]) -> pd.DataFrame:
    """Totals for each true distance, over batches of (states, distances) and perhaps their tolerances."""
    parts = [_combine(_measure(heuristic, *batch)) for batch in batches]
    return _combine(pd.concat(parts))


def by_distance(totals: pd.DataFrame) -> pd.DataFrame:
    return _rates(totals).reset_index().drop(columns="mean_true")


def overall(totals: pd.DataFrame) -> dict[str, float]:
    whole = _combine(totals.set_axis(pd.Index([0] * len(totals), name="distance")))
    return {
        str(name): column.iloc[0] for name, column in _rates(whole).drop(columns=["min_h", "max_h"]).items()
    }


def _measure(
    heuristic: Heuristic, states: Array, distances: Array, slack: Array | None = None
) -> pd.DataFrame:
    """A row for each state. A move is inconsistent if h falls by more than its cost."""
    rows, true = to_rows(heuristic.domain, states), np.asarray(distances, np.float64)
    h, children = heuristic.of_rows(rows), successors(heuristic.domain, rows)
    moves = np.diff(children.first)
    parents = np.repeat(np.arange(len(rows)), moves)
    falls = overestimates(h[parents], children.costs + heuristic.of_rows(children.rows))
    over = overestimates(h, true, 0.0 if slack is None else np.nan_to_num(np.asarray(slack, float)))
    overestimate = np.where(over, h - true, 0.0)
    columns = {
        "states": 1,
        "h": h,
        "true": true,
        "error": abs(h - true),
        "over": over,
        "overestimate": overestimate,
        "moves": moves,
        "inconsistent": np.bincount(parents, falls, len(rows)),
        "min_h": h,
        "max_h": h,
        "max_overestimate": overestimate,
    }
    return pd.DataFrame(columns, index=pd.Index(true, name="distance"))


def _combine(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.groupby("distance").agg({name: _TOTALS.get(name, "sum") for name in frame.columns})


def _rates(totals: pd.DataFrame) -> pd.DataFrame:
    states = totals["states"]
    columns = {
        "states": states,
        "mean_h": totals["h"] / states,
        "mean_true": totals["true"] / states,
        "mae": totals["error"] / states,
        "overestimate_rate": totals["over"] / states,
        "mean_overestimate": totals["overestimate"] / totals["over"].clip(lower=1),
        "max_overestimate": totals["max_overestimate"],
        "inconsistency_rate": totals["inconsistent"] / totals["moves"].clip(lower=1),
        "min_h": totals["min_h"],
        "max_h": totals["max_h"],
    }
    return pd.DataFrame(columns)
