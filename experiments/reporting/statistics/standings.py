"""Which method of each group is best by a measure, which are tied with it, and how far the others lag."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from experiments.reporting.statistics.effort import EFFORTS
from experiments.reporting.statistics.pairs import NOBODY, Pairing


class Ranked(NamedTuple):
    by: str  # the column of values whose paired differences tell a tie
    sign: int = 1  # -1 where more is better

    @property
    def is_ratio(self) -> bool:
        return self.by.startswith("log_")


RANKED = {
    **{name: Ranked(name) for name in ("mean_cost", "mae", "raw_mae")},
    **{
        name: Ranked(name, -1)
        for name in ("solved_rate", "optimal_rate", "rank_correlation", "best_child_rate")
    },
    **{name + kind: Ranked(f"log_{name}") for name in EFFORTS for kind in ("", "_geomean", "_median")},
}


class Standings:
    """`groups` has the group of each method that takes part. `values` are frames for a `Pairing`."""

    def __init__(
        self, summary: pd.DataFrame, groups: "pd.Series[int]", values: Sequence[pd.DataFrame]
    ) -> None:
        self._summary, self._groups = summary.loc[groups.index], groups
        self._count = len(summary)
        self._pairings = {name: pairing for each in values for pairing in [Pairing(each)] for name in each}
        self._lags: dict[tuple[str, bytes], pd.DataFrame] = {}
        self._made: dict[str, pd.DataFrame] = {}

    def __contains__(self, measure: str) -> bool:
        return measure in RANKED and RANKED[measure].by in self._pairings

    def __getitem__(self, measure: str) -> pd.DataFrame:
        """For each method with a value and a rival: whether it `is_best`, `is_tied` for that, or in a group
        that `is_level`; and its `lag` behind the best, with `low` and `high`.
        A lag is a ratio for effort, and otherwise a difference.
        """
        if measure not in self._made:
            self._made[measure] = self._standing(measure)
        return self._made[measure]

    def _standing(self, measure: str) -> pd.DataFrame:
        ranked = RANKED[measure]
        scores = (ranked.sign * self._summary[measure].astype(float)).dropna()
        scores = scores[scores.groupby(self._groups).transform("size") > 1]
        groups = self._groups[scores.index]
        leaders = groups.map(scores.groupby(groups).idxmin())
        opponents = np.full(self._count, NOBODY)
        opponents[scores.index] = leaders
        if (key := (ranked.by, opponents.tobytes())) not in self._lags:
            lag = self._pairings[ranked.by].difference(ranked.by, opponents)
            self._lags[key] = pd.DataFrame(dict(zip(("lag", "low", "high"), lag, strict=True)))
        lags = self._lags[key].loc[scores.index]
        equal = pd.Series(np.isclose(scores, scores[leaders], rtol=1e-12, atol=0), scores.index)
        leading = equal | (lags["low"] <= 0 if ranked.sign > 0 else lags["high"] >= 0)
        alone = leading.groupby(groups).transform("sum") == 1
        return pd.DataFrame(np.exp(lags) if ranked.is_ratio else lags).assign(
            group=groups,
            score=scores,
            is_best=equal,
            is_tied=leading & ~alone,
            is_level=equal.groupby(groups).transform("all"),
        )
