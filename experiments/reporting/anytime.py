"""What anytime searches had at each moment, and what any search had when a limit ended it."""

from typing import Any

import pandas as pd

from experiments.reporting.effort import METHOD
from experiments.results import read_improvements
from search.result import Improvement, Status

_VALUES = ["cost", "lower_bound"]


def cut_short(rows: pd.DataFrame) -> dict[str, Any]:
    """Of one method's instances that have a solution but not the status `solved`."""
    cut = rows[(rows["status"] != Status.SOLVED) & rows["cost"].notna()]
    gaps = cut["cost"] / cut["lower_bound"] - 1
    return {"cut_short": len(cut), "cut_cost": cut["cost"].mean(), "cut_gap": gaps.mean()}


def curves(rows: pd.DataFrame) -> pd.DataFrame:
    """The mean `cost` and `lower_bound` of each method that records improvements, whenever they change.

    The means are over the `states` for which all these methods have a solution.
    """
    rows = rows[rows["improvements"].notna() & (rows["improvements"] != "")]
    methods = rows.drop_duplicates(["state", *METHOD]).groupby("state").size()
    rows = rows[rows["state"].map(methods) == rows.groupby(METHOD).ngroups]
    parts = [
        _curve(own).assign(states=own["state"].nunique(), **{name: own[name].iloc[0] for name in METHOD})
        for _, own in rows.groupby(METHOD)
    ]
    return pd.concat(parts) if parts else pd.DataFrame()


def _curve(rows: pd.DataFrame) -> pd.DataFrame:
    """From the moment when each row has a solution, so that all its points are means over the same rows."""
    records = [
        (number, *step)
        for number, row in enumerate(rows.to_dict("records"))
        for step in (*read_improvements(row["improvements"]), [row[name] for name in Improvement._fields])
    ]
    steps = pd.DataFrame(records, columns=["row", *Improvement._fields])
    changes = steps.groupby("row")[_VALUES].diff().fillna(steps[_VALUES])
    means = changes.groupby(steps["seconds"]).sum().cumsum() / len(rows)
    return means[means.index >= steps.groupby("row")["seconds"].min().max()].reset_index()
