"""Search effort, compared fairly: coverage on all instances, and means on those that every method solved.

The rows are those of results.csv, each with its `seed` and its place in a `Design`.
"""

from functools import partial

import numpy as np
import pandas as pd

from experiments.inputs.formats import at_optimum, refuted
from experiments.reporting.statistics import intervals
from experiments.reporting.statistics.shares import share
from experiments.reporting.statistics.spread import PLACE
from search.domain import Array
from search.result import Status

CAUSES = [str(status) for status in Status if status != Status.SOLVED]
# The least that is recorded. A start at the goal has less, and no logarithm.
EFFORTS = {"generated": 1, "expanded": 1, "seconds": 1e-6}
_OF_ALL: dict[str, intervals.Kind] = {
    **dict.fromkeys(("solved_rate", "optimal_rate"), share),
    **dict.fromkeys(("mean_h", "cut_cost", "cut_gap"), intervals.amount),
}
_OF_SOLVED: dict[str, intervals.Kind] = {
    **dict.fromkeys(("mean_cost", "proved_gap"), intervals.amount),
    **dict.fromkeys(("cost_ratio", "branching_factor"), partial(intervals.amount, least=1)),
}


def with_optima(rows: pd.DataFrame) -> pd.DataFrame:
    """Sets each `optimal` to what an optimal method proved for that state, or else to what a run lists.

    A method that proves only some of its solutions gives none: judged on just those, it would be perfect.
    A listed optimum that any run has `refuted` is not used.
    """
    proved = rows["cost"] == rows["lower_bound"]
    sound = (proved | (rows["status"] != Status.SOLVED)).groupby(rows["method"]).transform("all")
    costs = rows["cost"].where(proved & sound)
    by_state = rows.assign(found=costs).groupby("instance")
    least, greatest = by_state["cost"].transform("min"), by_state["lower_bound"].transform("max")
    wrong = refuted(rows["optimal"], rows["tolerance"], least, greatest)
    found, listed = (
        by_state["found"].transform("min"),
        rows["optimal"].mask(wrong).groupby(rows["instance"]).transform("min"),
    )
    return rows.assign(
        optimal=found.fillna(listed), tolerance=rows["tolerance"].where(found.isna()), refuted=wrong
    )


def always_solved(rows: pd.DataFrame) -> pd.DataFrame:
    """The rows of the states that their method solved in all its runs, those that were stopped too."""
    solved = (rows["status"] == Status.SOLVED) & rows["tried_by_all"]
    return rows[solved.groupby([rows["method"], rows["instance"]]).transform("all")]


def commonly_solved(rows: pd.DataFrame) -> pd.DataFrame:
    """The rows of the states that every method solved in all its runs. A method that solved none is out."""
    methods = rows.loc[rows["status"] == Status.SOLVED, "method"].nunique()
    rows = always_solved(rows)
    return rows[rows.groupby("instance")["method"].transform("nunique") == methods]


def of_all(rows: pd.DataFrame) -> pd.DataFrame:
    """What each row adds to the measures over all instances.

    `optimal_rate` is over those with a known optimum, so one that is not solved counts against it.
    """
    solved = rows["status"] == Status.SOLVED
    optimal = solved & at_optimum(rows["cost"], rows["optimal"], rows["tolerance"])
    cut = ~solved & rows["cost"].notna()
    return rows[PLACE].assign(
        solved_rate=solved.astype(float),
        mean_h=rows["h"].where(np.isfinite(rows["h"])),
        optimal_rate=optimal.astype(float).where(np.isfinite(rows["optimal"])),
        cut_cost=rows["cost"].where(cut),
        cut_gap=_gap(rows).where(cut),
    )


def of_solved(rows: pd.DataFrame) -> pd.DataFrame:
    """What each solved row adds to the measures of cost and effort. `log_` columns are for ratios."""
    cost = rows["cost"].where(rows["cost"] > 0)
    return rows[[*PLACE, *EFFORTS]].assign(
        mean_cost=rows["cost"],
        cost_ratio=cost / rows["optimal"],
        proved_gap=_gap(rows).where(cost.notna()),
        **{f"log_{name}": np.log(rows[name].clip(lower=least)) for name, least in EFFORTS.items()},
    )


def summarise(rows: pd.DataFrame, common: pd.DataFrame, count: int) -> pd.DataFrame:
    """A row for each of `count` methods."""
    solved, by_method = rows["status"] == Status.SOLVED, common.groupby("method")
    flags = {"finished": 1, "solved": solved, "known_optima": np.isfinite(rows["optimal"])}
    flags |= {"cut_short": ~solved & rows["cost"].notna()} | {c: rows["status"] == c for c in CAUSES}
    counts = pd.DataFrame(flags).groupby(rows["method"]).sum()
    counts = counts.join(by_method.agg(common=("instance", "nunique"), seeds_used=("seed", "nunique")))
    totals = by_method[["generated", "seconds"]].sum()
    table = pd.concat(
        [
            counts.reindex(range(count)).fillna(0).astype(int),
            intervals.estimated(of_all(rows), _OF_ALL, count),
            _effort(common, count),
        ],
        axis=1,
    )
    table["nodes_per_second"] = totals["generated"] / totals["seconds"]
    unbounded = (table[["proved_gap", "cut_gap"]] == np.inf).any(axis=1)
    return table.replace(np.inf, np.nan).assign(unbounded=unbounded)


def _effort(common: pd.DataFrame, count: int) -> pd.DataFrame:
    values = of_solved(common)
    depth = common["cost"].where(common["unit_costs"] & (common["cost"] > 0))  # or a cost is no depth
    values["branching_factor"] = branching_factor(common["generated"].to_numpy(), depth.to_numpy())
    kinds = dict(_OF_SOLVED)
    for name in EFFORTS:
        values[f"{name}_geomean"], values[f"{name}_median"] = values[f"log_{name}"], values[name]
        kinds[name], kinds[f"{name}_median"] = intervals.amount, intervals.median
        kinds[f"{name}_geomean"] = intervals.geometric
    return intervals.estimated(values, kinds, count)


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
