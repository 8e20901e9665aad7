"""Against printed tables of Student's t, the standard library's statistics, and simulation."""

from math import comb, exp, log, sqrt
from pathlib import Path
from statistics import fmean, geometric_mean, median, stdev

import numpy as np
import pandas as pd
import pytest

from experiments.reporting.plots.curves import coverage
from experiments.reporting.statistics import intervals
from experiments.reporting.statistics.pairs import NOBODY, Pairing
from experiments.reporting.statistics.shares import share
from experiments.reporting.statistics.spread import Design, t_quantile, variance_factor
from tests.experiments.fake_runs import fake_run
from tests.experiments.reporting.simulation import judged, simulate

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
        return {row["label"]: row for row in table("runs/pairs.csv")}

    return paired


def test_quantiles():
    assert {freedom: t_quantile(freedom) for freedom in T} == pytest.approx(T, rel=1e-6)
    chi_squared = {1: 0.000982069, 2: 0.0506356, 9: 2.70039, 100: 74.2219}
    assert {n: n / variance_factor(n) for n in chi_squared} == pytest.approx(chi_squared, rel=1e-4)


@pytest.mark.parametrize(
    ("seeds", "instances", "sources", "fixed_set"),
    [
        (1, 10, "instances", True),
        (1, 200, "instances", True),
        (3, 10, "both", True),
        (3, 30, "seeds", False),
        (5, 10, "seeds", True),
        (5, 30, "instances", True),
        (5, 30, "both", False),
        (5, 100, "seeds", False),
        (10, 30, "both", True),
    ],
)
def test_intervals_cover_the_truth_and_are_not_much_wider(seeds, instances, sources, fixed_set):
    outcomes = simulate(seeds, instances, sources, fixed_set=fixed_set, trials=1500)
    assert min(outcome.coverage for outcome in outcomes.values()) >= 0.93, outcomes
    assert seeds < 5 or max(outcome.excess for outcome in outcomes.values()) <= 1.3, outcomes


@pytest.mark.parametrize("their_seeds", [[0], [0, 1, 2, 3, 4], [5, 6, 7]])
def test_paired_intervals_cover_the_truth_whether_or_not_seeds_match(their_seeds):
    """A lone seed is a deterministic baseline. What both share on an instance must cancel."""
    rng, trials, count = np.random.default_rng(0), 1500, 20
    shared, sides = 50 * rng.normal(size=(trials, 1, count)), []
    for side, seeds in enumerate([range(5), their_seeds]):
        values = shared + rng.normal(size=(trials, 1, count)) + rng.normal(size=(trials, len(seeds), count))
        values += 0.4 * (len(seeds) > 1) * rng.normal(size=(trials, len(seeds), 1))
        trial, seed, instance = np.indices(values.shape).reshape(3, -1)
        place = {"method": trial + side * trials, "draw": np.array(seeds)[seed], "instance": instance}
        sides.append(pd.DataFrame(place | {"x": values.ravel()}))
    opponents = np.r_[np.arange(trials) + trials, np.full(trials, NOBODY)]
    found = Pairing(pd.concat(sides)).difference("x", opponents).mapped(lambda each: each[:trials])
    covered, excess = judged(found, 0)
    assert covered >= 0.93 and excess < (1.3 if len(their_seeds) != 3 else 1.5)


def test_intervals_cover_the_truth_when_seeds_have_unequal_counts():
    rng, trials, sizes = np.random.default_rng(0), 4000, [16, 18, 19, 20, 20]
    seeds = np.repeat(range(len(sizes)), sizes)
    values = rng.normal(size=(trials, len(sizes)))[:, seeds] + 3 * rng.normal(size=(trials, len(seeds)))
    trial, instance = np.indices(values.shape).reshape(2, -1)
    found = intervals.mean(Design(trial, seeds[instance], instance, trials), values.ravel())
    assert judged(found, 0).coverage == pytest.approx(0.95, abs=0.012)


def shares(ones, size):
    """`ones` has a row for each method: how many of the same `size` instances each seed gets right."""
    method, seed, instance = np.indices((*np.shape(ones), size)).reshape(3, -1)
    return share(Design(method, seed, instance, len(ones)), 1.0 * (instance < np.array(ones)[method, seed]))


def test_with_one_seed_a_share_has_wilsons_interval_with_a_continuity_correction():
    """Newcombe (1998), Table I."""
    found = [np.ravel(shares([[ones]], size)[1:]) for ones, size in [(81, 263), (0, 20), (1, 29)]]
    assert np.ravel(found) == pytest.approx([0.2535, 0.3682, 0, 0.2005, 0.0018, 0.1963], abs=1e-4)


@pytest.mark.parametrize("size", [10, 13, 25, 100])
def test_with_one_seed_every_share_is_covered(size):
    """By the binomial distribution itself."""
    ones, truths = np.arange(size + 1), np.linspace(0, 1, 1001)[1:-1, None]
    _, low, high = shares(ones[:, None], size)
    chances = [float(comb(size, k)) for k in ones] * truths**ones * (1 - truths) ** (size - ones)
    assert (chances * (low <= truths) * (truths <= high)).sum(axis=1).min() > 0.945


@pytest.mark.parametrize("seeds", [2, 3, 10])
def test_a_failure_never_raises_the_lower_end_of_a_share(seeds):
    value, low, high = shares([[10 - failures] + [10] * (seeds - 1) for failures in range(11)], 10)
    assert (np.diff(low) < 0).all() and (low < value).all() and (value <= high).all() and high.max() == 1


def test_an_interval_stays_within_what_is_possible_and_is_never_a_point(hstar, table):
    fake_run("exact", "exact", [(4, 4, 1105)] * 10, count=10)
    for seed in range(2):
        outcomes = [(4 + 2 * (n < seed), 2, 1 + 5000 * (n == 0)) for n in range(10)]
        fake_run(f"rough {seed}", "rough", outcomes, count=10, seed=seed)
    hstar("report")
    exact, rough = sorted(table("runs/summary.csv"), key=lambda row: row["label"])
    assert numbers(exact, "optimal_rate_low", "optimal_rate_high") == [0.6554628, 1]
    assert (exact["generated"], exact["generated_ci"]) == ("1105", "")
    assert 0 < float(rough["optimal_rate_low"]) < 0.95 < float(rough["optimal_rate_high"]) <= 1
    assert float(rough["generated_low"]) > 0 and float(rough["cost_ratio_low"]) >= 1
    assert "over instances and seeds together" in Path("runs/report.md").read_text()


def test_the_averages_of_effort(hstar, table):
    nodes = [10, 20, 40, 80, 160]
    fake_run("a", "A", [(4, 4, n) for n in nodes], count=5)
    hstar("report")
    [row] = table("runs/summary.csv")
    assert [fmean(nodes), geometric_mean(nodes), median(nodes), 0.4, 100] == numbers(
        row, "generated", "generated_geomean", "generated_median", "seconds_median", "nodes_per_second"
    )
    factor = exp(half_width(list(map(log, nodes))))
    assert [40 / factor, 40 * factor] == numbers(row, "generated_geomean_low", "generated_geomean_high")
    assert [(40 * factor - 40 / factor) / 2] == numbers(row, "generated_geomean_ci")
    assert "intervals over instances." in Path("runs/report.md").read_text()


def test_pairs_are_of_the_instances_that_both_solved(paired):
    fake_run(
        "a", "base", [(4, 4, 100), (6, 6, 200), (8, 8, 80), (9, 9, 50), (None, 1, 9), (3, 3, 3)], count=6
    )
    fake_run("b", "B", [(4, 1, 25), (8, 1, 100), (12, 1, 80), (15, 1, 100), (7, 1, 1), (None, 1, 1)], count=6)
    fake_run("c", "solves none", [(None, 1, 1)], count=6)
    rows, ratios = paired(), [0.25, 0.5, 1, 2]
    row = rows["B"]
    assert [row[name] for name in ("pairs", "cheaper", "tied", "dearer")] == ["4", "0", "1", "3"]
    assert rows["solves none"]["pairs"] == "0"
    assert [3, 3 - half_width([0, 2, 4, 6])] == numbers(row, "cost_difference", "cost_difference_low")
    mean, factor = geometric_mean(ratios), exp(half_width(list(map(log, ratios))))
    for name in ("generated_ratio", "seconds_ratio"):
        assert [mean, mean / factor, mean * factor] == numbers(row, name, f"{name}_low", f"{name}_high")


@pytest.mark.parametrize("own_instances", [False, True])
def test_seeds_that_disagree_widen_a_paired_interval(paired, own_instances):
    for seed, (base, excess) in enumerate([(10, 1), (20, 3), (40, 5)]):
        states = [n + 3 * seed * own_instances for n in range(3)]
        keys = {"seed": seed, "instances": "random:3", "states": states}
        fake_run(f"a{seed}", "base", costing([base, base + 5, base + 7]), **keys)
        fake_run(f"b{seed}", "B", costing([base + excess, base + 5 + excess, base + 7 + excess]), **keys)
    assert [3, 3 + half_width([1, 3, 5])] == numbers(paired()["B"], "cost_difference", "cost_difference_high")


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
