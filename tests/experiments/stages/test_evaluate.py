"""Against plain Python over the oracle's distances."""

from pathlib import Path
from statistics import fmean

import numpy as np
import pandas as pd
import pytest

from experiments.measuring.quality import overall, tally
from search.domains.tiles import Tiles
from search.heuristic import Heuristic
from tests.oracle import tile_distances


def manhattan(state):
    return sum(abs(n // 3 - (t - 1) // 3) + abs(n % 3 - (t - 1) % 3) for n, t in enumerate(state) if t)


def children(state):
    blank = state.index(0)
    for cell in range(len(state)):
        if abs(cell // 3 - blank // 3) + abs(cell % 3 - blank % 3) == 1:
            yield tuple(0 if n == cell else state[cell] if n == blank else t for n, t in enumerate(state))


def spearman(first, second):
    return pd.Series(first).rank().corr(pd.Series(second).rank())


def test_rank_correlation_and_the_best_child(hstar, table, no_figures):
    hstar("evaluate -m domain=tiles domain.rows=2 domain.cols=3 heuristic=manhattan,zero,exact out=runs")
    hstar("report")
    found, true = {row["heuristic"]: row for row in table("runs/summary.csv")}, tile_distances(2, 3)
    for name, h in (("manhattan", manhattan), ("zero", lambda state: 0), ("exact", true.get)):
        chances = []
        for state in filter(true.get, true):
            least = min(map(h, children(state)))
            chances.append(fmean(true[child] < true[state] for child in children(state) if h(child) == least))
        assert float(found[name]["best_child_rate"]) == pytest.approx(fmean(chances))
    expected = spearman(list(map(manhattan, true)), list(true.values()))
    assert float(found["manhattan"]["rank_correlation"]) == pytest.approx(expected)
    assert (found["zero"]["rank_correlation"], found["exact"]["rank_correlation"]) == ("", "1")
    assert found["manhattan"]["mae_ci"] == ""  # it is exact


def test_fractional_estimates_rank_alike_in_any_batches():
    true, domain = tile_distances(2, 3), Tiles(2, 3)
    states, distances = np.array(list(true), np.uint8), np.array(list(true.values()), float)
    heuristic = Heuristic("h", domain, function=lambda rows: np.sqrt(rows @ np.arange(6.0) ** 1.5))
    batches = zip(np.array_split(states, 7), np.array_split(distances, 7), strict=True)
    found = overall(tally(heuristic, batches))["rank_correlation"]
    assert found == pytest.approx(spearman(heuristic(states), distances), abs=1e-4)


def test_on_a_sample_the_intervals_cover_the_instances(hstar, table, no_figures):
    true = dict(list(tile_distances(3, 3).items())[::9000])
    lines = (f"{' '.join(map(str, state))},{distance}\n" for state, distance in true.items())
    Path("set.csv").write_text("state,optimal\n" + "".join(lines))
    hstar("evaluate heuristic=manhattan instances=set.csv out=runs/a")
    errors = [distance - manhattan(state) for state, distance in true.items()]
    assert [int(row["mae"]) for row in table("runs/a/by_instance.csv")] == errors
    hstar("report")
    [row] = table("runs/summary.csv")
    assert float(row["mae_low"]) < float(row["mae"]) == pytest.approx(fmean(errors))
    wilson = (1.96**2 + 1 + 1.96 * (1.96**2 + 2 - 1 / len(true)) ** 0.5) / 2 / (len(true) + 1.96**2)
    assert float(row["overestimate_rate_high"]) == pytest.approx(wilson, rel=1e-3)
