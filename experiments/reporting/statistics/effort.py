"""Search effort, compared fairly: coverage on all instances, and means on those that every method solved.

The rows are those of results.csv, each with the number of its `method` and its `seed`.
"""

import numpy as np
import pandas as pd

from experiments.inputs.formats import at_optimum, refuted
from experiments.reporting.statistics.intervals import with_intervals
from search.domain import Array
from search.result import Status

COUNTS = ["finished", "solved", "known_optima", "common", "seeds_used", "cut_short"]


def with_optima(rows: pd.DataFrame) -> pd.DataFrame:
    """Sets each `optimal` to what an optimal method proved for that state, or else to what a run lists.

    A method that proves only some of its solutions gives none: judged on just those, it would be perfect.
    A listed optimum that any run has `refuted` is not used.
    """
    proved = rows["cost"] == rows["lower_bound"]
    sound = (proved | (rows["status"] != Status.SOLVED)).groupby(rows["method"]).transform("all")
    costs = rows["cost"].where(proved & sound)
    by_state = rows.assign(found=costs).groupby("state")
    least, greatest = by_state["cost"].transform("min"), by_state["lower_bound"].transform("max")
    wrong = refuted(rows["optimal"], rows["tolerance"], least, greatest)
    found, listed = (
        by_state["found"].transform("min"),
        rows["optimal"].mask(wrong).groupby(rows["state"]).transform("min"),
    )
    return rows.assign(
        optimal=found.fillna(listed), tolerance=rows["tolerance"].where(found.isna()), refuted=wrong
    )


def always_solved(rows: pd.DataFrame) -> pd.DataFrame:
    """The rows of the states that their method solved in all its runs, those that were stopped too."""
    solved = (rows["status"] == Status.SOLVED) & rows["tried_by_all"]
    return rows[solved.groupby([rows["method"], rows["state"]]).transform("all")]


def commonly_solved(rows: pd.DataFrame) -> pd.DataFrame:
    """The rows of the states that every method solved in all its runs. A method that solved none is out."""
    methods = rows.loc[rows["status"] == Status.SOLVED, "method"].nunique()
    rows = always_solved(rows)
    return rows[rows.groupby("state")["method"].transform("nunique") == methods]


def summarise(rows: pd.DataFrame, common: pd.DataFrame) -> pd.DataFrame:
    """A row for each method that has any.

    `optimal_rate` is over all instances with a known optimum, so one that is not solved counts against it.
    """
    rows, common = (each.set_index(["method", "seed"]) for each in (rows, common))
    solved, known = rows["status"] == Status.SOLVED, np.isfinite(rows["optimal"])
    optimal = solved & at_optimum(rows["cost"], rows["optimal"], rows["tolerance"])
    cut = ~solved & rows["cost"].notna()
    counts = pd.DataFrame({"finished": 1, "solved": solved, "known_optima": known, "cut_short": cut})
    of_all = {
        "mean_h": rows["h"].where(np.isfinite(rows["h"])),
        "optimal_rate": optimal.astype(float).where(known),
        "cut_cost": rows["cost"].where(cut),
        "cut_gap": _gap(rows).where(cut),
    }
    cost = common["cost"].where(common["cost"] > 0)
    of_common = {
        "mean_cost": common["cost"],
        "cost_ratio": cost / common["optimal"],
        "proved_gap": _gap(common).where(cost.notna()),
        **{name: common[name] for name in ("generated", "expanded", "seconds")},
        # With unequal costs a solution's cost is not its depth.
        "branching_factor": branching_factor(
            common["generated"].to_numpy(), cost.where(common["unit_costs"]).to_numpy()
        ),
    }
    parts = [
        counts.groupby("method").sum(),
        common.reset_index()
        .groupby("method")
        .agg(common=("state", "nunique"), seeds_used=("seed", "nunique")),
        *(with_intervals(pd.DataFrame(measures)) for measures in (of_all, of_common)),
    ]
    table = pd.concat(parts, axis=1)
    unbounded = (table[["proved_gap", "cut_gap"]] == np.inf).any(axis=1)
    return table.replace(np.inf, np.nan).assign(unbounded=unbounded)


def branching_factor(nodes: Array, depth: Array) -> Array:
    """The b with b + b**2 + ... + b**depth = nodes, by bisection. Needs nodes >= depth >= 1, or NaN."""
    low, high = np.ones(len(nodes)), np.maximum(nodes, 1) ** (1 / depth) + 1e-6
    for _ in range(30):
        b = (low + high) / 2
        enough = b * (b**depth - 1) / (b - 1) >= nodes
        low, high = np.where(enough, low, b), np.where(enough, b, high)
    return np.where(np.isnan(depth), np.nan, high)


def _gap(rows: pd.DataFrame) -> "pd.Series[float]":
    """Infinite where the bound is 0, and so is then the mean: leaving those out would flatter it."""
    return (rows["cost"] / rows["lower_bound"] - 1).where(rows["cost"] != 0, 0)
