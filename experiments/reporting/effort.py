"""Search effort, compared fairly: coverage on all instances, and means on those that every method solved."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from experiments.inputs.formats import at_optimum
from search.domain import Array
from search.result import Status

METHOD = ["label", "search_label"]


def of_method(rows: pd.DataFrame, method: Sequence[str]) -> pd.DataFrame:
    return rows[(rows[METHOD] == list(method)).all(axis=1)]


def with_optima(rows: pd.DataFrame) -> pd.DataFrame:
    """Sets each `optimal` to what an optimal method proved for that state, or else to what a run lists.

    A method that proves only some of its solutions gives none: judged on just those, it would be perfect.
    """
    proved = rows["cost"] == rows["lower_bound"]
    sound = proved | (rows["status"] != Status.SOLVED)
    costs = rows["cost"].where(proved & rows.assign(sound=sound).groupby(METHOD)["sound"].transform("all"))
    found, listed = (optima.groupby(rows["state"]).transform("min") for optima in (costs, rows["optimal"]))
    return rows.assign(optimal=found.fillna(listed), tolerance=rows["tolerance"].where(found.isna()))


def commonly_solved(rows: pd.DataFrame) -> pd.DataFrame:
    """The rows of the states that every method solved in all its runs. A method that solved none is out."""
    rows = rows.assign(solved=rows["status"] == Status.SOLVED)
    rows = rows[rows.groupby(METHOD)["solved"].transform("any")]
    solvers = rows.groupby(["state", *METHOD])["solved"].all().groupby("state").sum()
    return rows[rows["state"].map(solvers) == rows.groupby(METHOD).ngroups]


def summarise(rows: pd.DataFrame, common: pd.DataFrame) -> dict[str, Any]:
    """Of one method's rows, and its share of the commonly solved ones.

    `optimal_rate` is over all instances with a known optimum, so one that is not solved counts against it.
    """
    solved, known = rows["status"] == Status.SOLVED, np.isfinite(rows["optimal"])
    optimal = solved & at_optimum(rows["cost"], rows["optimal"], rows["tolerance"])
    moved = common[common["cost"] > 0]
    return {
        "solved": int(solved.sum()),
        "known_optima": int(known.sum()),
        "common": common["state"].nunique(),
        "mean_h": rows["h"].where(np.isfinite(rows["h"])).mean(),
        "mean_cost": common["cost"].mean(),
        "optimal_rate": optimal[known].mean(),
        "cost_ratio": (moved["cost"] / moved["optimal"]).mean(),
        "proved_gap": (moved["cost"] / moved["lower_bound"] - 1).mean(),
        "generated": common["generated"].mean(),
        "expanded": common["expanded"].mean(),
        "branching_factor": _mean_branching(moved),
        "seconds": common["seconds"].mean(),
    }


def branching_factor(nodes: Array, depth: Array) -> Array:
    """The b with b + b**2 + ... + b**depth = nodes, by bisection. Needs nodes >= depth >= 1."""
    low, high = np.ones(len(nodes)), np.maximum(nodes, 1) ** (1 / depth) + 1e-6
    for _ in range(30):
        b = (low + high) / 2
        enough = b * (b**depth - 1) / (b - 1) >= nodes
        low, high = np.where(enough, low, b), np.where(enough, b, high)
    return high


def _mean_branching(rows: pd.DataFrame) -> float:
    """Over generated nodes. With unequal costs a solution's cost is not its depth, and there is none."""
    if rows.empty or not rows["unit_costs"].all():
        return np.nan
    return float(branching_factor(rows["generated"].to_numpy(float), rows["cost"].to_numpy(float)).mean())
