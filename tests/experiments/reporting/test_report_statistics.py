"""Against printed tables of Student's t, the standard library's statistics, and simulation."""

from math import exp, log, sqrt
from pathlib import Path
from statistics import fmean, geometric_mean, stdev, variance

import numpy as np
import pandas as pd
import pytest

from experiments.reporting.output.plots import coverage
from experiments.reporting.statistics.intervals import t_quantile, with_intervals
from tests.experiments.fake_runs import fake_run

pytestmark = pytest.mark.usefixtures("no_figures")
T = {1: 12.706205, 2: 4.302653, 3: 3.182446, 4: 2.776445, 9: 2.262157, 30: 2.042272, 10**7: 1.959964}


def half_width(values):
    return T[len(values) - 1] * stdev(values) / sqrt(len(values))


def costing(costs):
    return [(cost, 1, 10) for cost in costs]


def numbers(row, *names):
    return pytest.approx([float(row[name]) for name in names], rel=1e-6)


@pytest.fixture
def paired(hstar, table):
    def paired():
        hstar("report baseline=base")
        [row] = table("runs/pairs.csv")
        return row

    return paired


def test_t_quantiles():
    assert {freedom: t_quantile(freedom) for freedom in T} == pytest.approx(T, rel=1e-6)


def test_an_interval_is_of_the_means_of_the_seeds(hstar, table):
    nodes = {0: [10, 30], 1: [20, 50], 2: [90, 20]}
    for seed, counts in nodes.items():
        fake_run(f"a{seed}", "A", [(4, 4, n) for n in counts], count=2, seed=seed)
    fake_run("b", "B", [(4, 4, 5), (4, 4, 9)], count=2)
    fake_run("b again", "B", [(4, 4, 6), (4, 4, 9)], count=2)
    hstar("report")
    a, b = table("runs/summary.csv")
    assert [110 / 3, half_width([20, 35, 55])] == numbers(a, "generated", "generated_ci")
    assert (a["seeds_used"], a["seeds"], b["seeds_used"], b["generated_ci"]) == ("3", "0, 1, 2", "1", "")
    assert "| 37 ± 44 |" in Path("runs/report.md").read_text()


def test_intervals_cover_the_truth_when_seeds_have_unequal_counts():
    rng, trials, sizes = np.random.default_rng(0), 4000, [16, 18, 19, 20, 20]
    seeds = np.repeat(range(len(sizes)), sizes)
    values = rng.normal(size=(trials, len(sizes)))[:, seeds] + 3 * rng.normal(size=(trials, len(seeds)))
    index = pd.MultiIndex.from_product([range(trials), seeds], names=["method", "seed"])
    found = with_intervals(pd.DataFrame({"x": values.ravel()}, index))
    assert (found["x"].abs() < found["x_ci"]).mean() == pytest.approx(0.95, abs=0.012)


def test_pairs_are_of_the_instances_that_both_solved(paired):
    fake_run(
        "a", "base", [(4, 4, 100), (6, 6, 200), (8, 8, 900), (9, 9, 50), (None, 1, 9), (3, 3, 3)], count=6
    )
    fake_run("b", "B", [(4, 1, 10), (8, 1, 50), (14, 1, 30), (9, 1, 100), (7, 1, 1), (None, 1, 1)], count=6)
    fake_run("c", "solves none", [(None, 1, 1)], count=6)
    row, ratios = paired(), [0.1, 0.25, 1 / 30, 2]
    assert [row[name] for name in ("label", "pairs", "cheaper", "tied", "dearer")] == [
        "B",
        "4",
        "0",
        "2",
        "2",
    ]
    assert [2, 2 - half_width([0, 2, 6, 0])] == numbers(row, "cost_difference", "cost_difference_low")
    mean, factor = geometric_mean(ratios), exp(half_width(list(map(log, ratios))))
    for name in ("generated_ratio", "seconds_ratio"):
        assert [mean, mean / factor, mean * factor] == numbers(row, name, f"{name}_low", f"{name}_high")


@pytest.mark.parametrize("own_instances", [False, True])
def test_seeds_that_disagree_widen_a_paired_interval(paired, own_instances):
    for seed, (base, excess) in enumerate([(10, 1), (20, 2), (40, 6)]):
        keys = {
            "seed": seed,
            "instances": "random:3",
            "states": [n + 3 * seed * own_instances for n in range(3)],
        }
        fake_run(f"a{seed}", "base", costing([base, base + 5, base + 7]), **keys)
        fake_run(f"b{seed}", "B", costing([base + excess, base + 5 + excess, base + 7 + excess]), **keys)
    assert [3, 3 + half_width([1, 2, 6])] == numbers(paired(), "cost_difference", "cost_difference_high")


@pytest.mark.parametrize(("base", "freedom"), [([10], 2), ([11, 12, 16], 4)])
def test_seeds_that_do_not_match_are_compared_by_welchs_rule(paired, base, freedom):
    """Equal variances of three seeds each have four degrees of freedom."""
    own = [21, 22, 26]
    for label, costs in (("base", base), ("B", own)):
        for cost in costs:
            fake_run(f"{label}{cost}", label, costing([cost, cost + 5, cost + 9]), seed=cost)
    width = T[freedom] * sqrt(sum(variance(costs) / 3 for costs in (base, own) if len(costs) > 1))
    difference = fmean(own) - fmean(base)
    assert [difference, difference - width] == numbers(paired(), "cost_difference", "cost_difference_low")


def test_the_baseline_solves_most_unless_one_is_named(attempt, hstar, table):
    fake_run("a", "capped", [(4, 4, 90), (None, 1, 1)], count=2)
    fake_run("b", "whole", [(4, 4, 10), (5, 5, 1)], count=2)
    hstar("report")
    assert table("runs/pairs.csv")[0]["baseline"] == "whole, astar"
    hstar("report baseline=capped")
    assert table("runs/pairs.csv")[0]["baseline"] == "capped, astar"
    assert "there are capped, astar; whole, astar" in attempt("report baseline=cap").err


def test_coverage_is_of_all_instances_at_every_time():
    times, shares = coverage(np.array([3.0, 1, 3, 2]), attempted=5)
    assert (times.tolist(), shares.tolist()) == ([1, 2, 3], [20, 40, 80])
    seconds = np.random.default_rng(0).random(5000)
    times, shares = coverage(seconds, attempted=10_000)
    assert len(times) < 500 and shares[-1] == 50
    assert shares == pytest.approx([(seconds <= time).sum() / 100 for time in times])
