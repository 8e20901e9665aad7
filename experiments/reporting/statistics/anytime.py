"""What anytime searches had at each moment."""

import pandas as pd

from experiments.storage.results import read_improvements
from search.result import Improvement

_VALUES = ["cost", "lower_bound"]


def curves(rows: pd.DataFrame) -> pd.DataFrame:
    """The mean `cost` and `lower_bound` of each method that records improvements, whenever they change.

    The means are over the `states` for which all these methods have a solution.
    """
    rows = rows[rows["improvements"] != ""]
    rows = rows[rows.groupby("state")["method"].transform("nunique") == rows["method"].nunique()]
    parts = [
        _curve(own).assign(states=own["state"].nunique(), method=method)
        for method, own in rows.groupby("method")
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
