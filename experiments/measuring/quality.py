"""How close a heuristic comes to the true distances."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd

from search.domain import Array
from search.expansion import successors, to_rows
from search.heuristic import Heuristic
from search.rounding import cheaper, equal, overestimates

QUALITY, BY_DISTANCE, BY_INSTANCE = "quality.csv", "by_distance.csv", "by_instance.csv"
_TOTALS = {"min_h": "min", "max_h": "max", "max_overestimate": "max"}  # the others add up
_RANK_LEVELS = 2**12  # to a doubling. Fractional values of h that are closer than that rank as equal


class Tally(NamedTuple):
    totals: pd.DataFrame  # for each true distance
    pairs: "pd.Series[float]"  # the number of states for each true distance and h


def tally(
    heuristic: Heuristic, batches: Iterable[tuple[Array, ...]], truth: Heuristic | None = None
) -> Tally:
    """Over batches of (states, distances) and perhaps their tolerances. `truth` tells optimal moves."""
    total: list[Tally] = []
    for batch in batches:
        measured = _measure(heuristic, truth, *batch)
        pairs = measured.groupby(["distance", _coarse(measured["h"].to_numpy())])["states"].sum()
        total = [joined([*total, Tally(_combine(measured), pairs)])]
    return total[0]


def joined(tallies: Iterable[Tally]) -> Tally:
    totals, pairs = zip(*tallies, strict=True)
    return Tally(_combine(pd.concat(totals)), pd.concat(pairs).groupby(level=[0, 1]).sum())


def by_distance(tallied: Tally) -> pd.DataFrame:
    return _rates(tallied.totals).reset_index().drop(columns="mean_true")


def by_instance(heuristic: Heuristic, batches: Iterable[tuple[Array, ...]]) -> pd.DataFrame:
    rates = pd.concat(_rates(_measure(heuristic, None, *batch)) for batch in batches)
    return rates[["mean_h", "mae", "overestimate_rate"]].reset_index()


def overall(tallied: Tally) -> dict[str, float]:
    whole = _combine(tallied.totals.set_axis(pd.Index([0] * len(tallied.totals), name="distance")))
    rates = _rates(whole).drop(columns=["min_h", "max_h"])
    return {str(name): column.iloc[0] for name, column in rates.items()} | {
        "rank_correlation": _rank_correlation(tallied.pairs)
    }


@np.errstate(invalid="ignore")
def _rank_correlation(pairs: "pd.Series[float]") -> float:
    """Spearman's, with equal values at their mean rank. NaN if either side is constant."""
    counts, ranks = pairs.to_numpy(float), []
    for level in range(2):
        sizes = pairs.groupby(level=level).sum()
        centred = sizes.cumsum() - (sizes + sizes.sum()) / 2
        ranks.append(centred[pairs.index.get_level_values(level)].to_numpy())
    true, h = ranks
    return float(np.sum(counts * true * h) / np.sqrt(np.sum(counts * true**2) * np.sum(counts * h**2)))


def _coarse(h: Array) -> Array:
    """So that the table of pairs stays small, though a network gives each state another value."""
    mantissa, exponent = np.frexp(h)
    return np.where(
        h == np.floor(h), h, np.ldexp(np.round(mantissa * 2 * _RANK_LEVELS) / 2 / _RANK_LEVELS, exponent)
    )


def _measure(
    heuristic: Heuristic, truth: Heuristic | None, states: Array, distances: Array, slack: Array | None = None
) -> pd.DataFrame:
    """A row for each state. A move is inconsistent if h falls by more than its cost."""
    rows, true = to_rows(heuristic.domain, states), np.asarray(distances, np.float64)
    h, children = heuristic.of_rows(rows), successors(heuristic.domain, rows)
    moves = np.diff(children.first)
    parents = np.repeat(np.arange(len(rows)), moves)
    scores = children.costs + heuristic.of_rows(children.rows)
    falls = overestimates(h[parents], scores)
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
    if truth is not None:
        is_optimal = equal(true[parents], children.costs + truth.of_rows(children.rows))
        columns |= {
            "choices": true > 0,
            "right": _chances(scores, is_optimal, parents, len(rows)) * (true > 0),
        }
    return pd.DataFrame(columns, index=pd.Index(true, name="distance"))


@np.errstate(invalid="ignore")
def _chances(scores: Array, is_optimal: Array, parents: Array, count: int) -> Array:
    """For each state, the share of its moves with the least score that are optimal."""
    least = np.full(count, np.inf)
    np.minimum.at(least, parents, scores)
    is_chosen = ~cheaper(least[parents], scores)
    return np.nan_to_num(
        np.bincount(parents, is_chosen & is_optimal, count) / np.bincount(parents, is_chosen, count)
    )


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
    if "right" in totals:
        columns["best_child_rate"] = totals["right"] / totals["choices"]
    return pd.DataFrame(columns)
