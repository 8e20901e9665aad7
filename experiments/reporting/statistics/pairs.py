"""Each method against an opponent, instance by instance."""

import numpy as np
import pandas as pd

from experiments.inputs.formats import at_optimum
from experiments.reporting.statistics.effort import always_solved, of_solved
from experiments.reporting.statistics.intervals import Estimate, around, as_columns
from experiments.reporting.statistics.spread import PLACE, Design, Spread
from search.domain import Array

NOBODY = -1  # as an opponent


class Pairing:
    """`values` has the columns of `PLACE` and one for each measure.

    `opponents` is always an array with the number of each method's opponent.
    """

    def __init__(self, values: pd.DataFrame) -> None:
        self._cells = values.groupby(PLACE, as_index=False).mean()
        by_instance = self._cells.groupby(["method", "instance"], as_index=False)
        self._means = by_instance.mean().assign(draws=by_instance.size()["size"])
        self._sizes = (values[PLACE].max().fillna(0) + 1).astype(int).to_dict()

    def by_instance(self, name: str, opponents: Array) -> pd.DataFrame:
        """The `method`, and its `own` and `their` mean over seeds, for each instance that both have."""
        method, instance = (self._means[key].to_numpy() for key in ("method", "instance"))
        theirs = self._find(self._means, name, method=opponents[method], instance=instance)
        return pd.DataFrame({"method": method, "own": self._means[name], "their": theirs}).dropna()

    def difference(self, name: str, opponents: Array) -> Estimate:
        """The mean of method - opponent. Seed by seed where both ran the same seeds on each instance."""
        cells, count = self._cells, len(opponents)
        method, draw, instance = (cells[key].to_numpy() for key in PLACE)
        values, opposite = cells[name].to_numpy(), {"method": opponents[method], "instance": instance}
        to_mean = values - self._find(self._means, name, **opposite)
        to_seed = values - self._find(cells, name, method=opponents[method], draw=draw, instance=instance)
        draws = self._find(self._means, "draws", method=method, instance=instance)
        differs = np.isnan(to_seed) | (draws != self._find(self._means, "draws", **opposite))
        unmatched = np.bincount(method, differs & ~np.isnan(to_mean), count) > 0
        spread = Design(method, draw, instance, count).spread(np.where(unmatched[method], to_mean, to_seed))
        if unmatched.any():
            both = spread.beside(self._over_their_seeds(name, np.where(unmatched, opponents, NOBODY)))
            spread = Spread(*np.where(unmatched, both, spread))
        return around(spread)

    def _over_their_seeds(self, name: str, opponents: Array) -> Spread:
        pairs = pd.DataFrame({"own": range(len(opponents)), "method": opponents})
        theirs = pairs.merge(self._cells[[*PLACE, name]])
        method, draw, instance = (theirs[key].to_numpy() for key in ("own", "draw", "instance"))
        own = self._find(self._means, name, method=method, instance=instance)
        return Design(method, draw, instance, len(opponents)).spread(own - theirs[name].to_numpy())

    def _find(self, table: pd.DataFrame, name: str, **place: Array) -> Array:
        """The values at those places of a table that is sorted by them, or NaN."""
        keys, wanted = np.zeros(len(table), int), np.zeros_like(place["method"])
        for key, numbers in place.items():
            keys, wanted = (
                keys * self._sizes[key] + table[key].to_numpy(),
                wanted * self._sizes[key] + numbers,
            )
        found = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
        return np.where(keys[found] == wanted, table[name].to_numpy()[found], np.nan)


def compare(rows: pd.DataFrame, opponents: Array) -> pd.DataFrame:
    """A row for each method that has an opponent, over the instances that both solved in all their runs.

    Cost is compared by the mean difference, and effort by the geometric mean of the ratios.
    """
    pairing = Pairing(of_solved(always_solved(rows)))
    costs = pairing.by_instance("mean_cost", opponents)
    tied = at_optimum(costs["own"], costs["their"], None)
    outcomes = {
        "pairs": 1,
        "cheaper": (costs["own"] < costs["their"]) & ~tied,
        "tied": tied,
        "dearer": (costs["own"] > costs["their"]) & ~tied,
    }
    counts = (
        pd.DataFrame(outcomes).groupby(costs["method"]).sum().reindex(range(len(opponents)), fill_value=0)
    )
    estimates = {"cost_difference": pairing.difference("mean_cost", opponents)} | {
        f"{name}_ratio": pairing.difference(f"log_{name}", opponents).mapped(np.exp)
        for name in ("generated", "seconds")
    }
    return counts.join(as_columns(estimates))[opponents != NOBODY]
