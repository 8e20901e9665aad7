"""The 8-puzzle: its distances, and what each heuristic and weight costs a search."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from experiments.config import Config
from experiments.config.resolver import Resolver
from experiments.measuring.resources import built, table_resources
from experiments.reporting.exhibits import Exhibit
from experiments.reporting.output.figures import line_style
from experiments.reporting.output.panels import Panels
from experiments.reporting.statistics.effort import branching_factor
from heuristics.exact import distance_table
from heuristics.formulas import manhattan
from search.algorithms.best_first import astar
from search.algorithms.ida_star import ida_star
from search.domain import Array
from search.domains.tiles import Tiles
from search.heuristic import Heuristic

_PUZZLE = Tiles(3, 3)
_HARDEST = "8 6 7 2 5 4 3 0 1"
_DEPTHS, _PER_DEPTH = (4, 8, 12, 16, 20, 24, 28, 30), 50
_WEIGHTS, _DEEP, _DEEP_STATES = (1, 1.5, 2, 3, 5), 24, 50
_HEURISTICS: dict[str, dict[str, Any]] = {
    "zero": {"name": "zero"},
    "misplaced": {"name": "misplaced"},
    "manhattan": {"name": "manhattan"},
    "nilsson": {"name": "nilsson"},
    "pdb 4-4": {"name": "pdb", "partition": "4-4"},
    "learned": {"name": "learned"},
}


def distances(config: Config) -> Exhibit:
    layers = distance_table(_PUZZLE, **table_resources(config)).layers()
    depths, sizes = np.array(layers).T
    summary = {
        "states": f"{sizes.sum():,}",
        "mean distance": f"{np.average(depths, weights=sizes):.2f}",
        "greatest distance": str(depths[-1]),
        "states that far": str(sizes[-1]),
    }

    def draw(figure: Figure) -> str:
        panels = Panels(figure, [""], x="distance from the goal", y="states")
        panels.axes[0].bar(depths, sizes, color="0.45")
        panels.finish()
        return "The solvable states at each distance."

    rows = [{"distance": distance, "states": states} for distance, states in layers]
    return Exhibit("Exact distances of the 8-puzzle", rows, [summary], [], draw)


def nodes_by_depth(config: Config) -> Exhibit:
    samples = _samples(config, [(depth, depth) for depth in _DEPTHS], _PER_DEPTH)
    rows, resolver = [], Resolver.of(replace(config, domain={"name": "puzzle8"}))
    for label, keys in _HEURISTICS.items():
        heuristic = built(config, resolver, resolver.heuristic(keys))
        for depth, sample in zip(_DEPTHS, samples, strict=True):
            rows.append({"heuristic": label, "depth": depth, **_measure(heuristic, *sample)})
    frame = pd.DataFrame(rows)
    table = [
        {"depth": str(depth), "states": str(own["states"].iloc[0])}
        | {
            str(row.heuristic): f"{row.expanded:,.0f} ({row.branching_factor:.2f})"
            for row in own.itertuples()
        }
        for depth, own in frame.groupby("depth")
    ]
    totals = frame.groupby("heuristic", sort=False)[["optimal", "states"]].sum()
    notes = [
        "Mean nodes expanded, and in brackets the mean effective branching factor: the b with "
        "N + 1 = 1 + b + ... + b^d for N nodes at depth d. States are drawn at random from each depth. "
        "Ties go to the greater g, which expands fewer nodes than the first-in order of many textbooks.",
        "Optimal solutions: "
        + ", ".join(f"{row.Index} {row.optimal} of {row.states}" for row in totals.itertuples())
        + ". Nilsson's score and the network are not admissible.",
    ]

    def draw(figure: Figure) -> str:
        panels = Panels(figure, [""], x="depth", y="nodes expanded", log="y")
        for index, (label, own) in enumerate(frame.groupby("heuristic", sort=False)):
            panels.axes[0].plot(own["depth"], own["expanded"], gid=label, **line_style(index))
        panels.finish()
        return "Mean nodes that A* expands against the depth of the instance."

    return Exhibit("A* on the 8-puzzle, by depth", rows, table, notes, draw, list(_HEURISTICS))


def iterations(config: Config) -> Exhibit:
    result = ida_star(_PUZZLE, manhattan(_PUZZLE), _PUZZLE.parse(_HARDEST), prune="parent")
    rows = [iteration._asdict() for iteration in result.iterations]
    table = [{"bound": f"{row['bound']:g}", "nodes generated": f"{row['generated']:,}"} for row in rows]
    note = (
        f"From {_HARDEST}, which costs {result.cost:g}. Only the move back is skipped. The last iteration "
        "stops at the goal, so it depends on the order of the blank's moves: up, left, right, down."
    )
    return Exhibit("IDA* iterations with Manhattan distance", rows, table, [note])


def weights(config: Config) -> Exhibit:
    [sample] = _samples(config, [(_DEEP, np.inf)], _DEEP_STATES)
    rows = [{"weight": weight, **_measure(manhattan(_PUZZLE), *sample, weight)} for weight in _WEIGHTS]
    table = [
        {
            "weight": f"{row['weight']:g}",
            "nodes expanded": f"{row['expanded']:,.0f}",
            "mean cost / optimum": f"{row['mean_ratio']:.3f}",
            "worst cost / optimum": f"{row['worst_ratio']:.3f}",
        }
        for row in rows
    ]
    note = (
        f"Means over {rows[0]['states']} random states at depth {_DEEP} or more. "
        "With f = g + w·h, no cost exceeds w times the optimum."
    )
    return Exhibit("Weighted A* with Manhattan distance", rows, table, [note])


def _samples(config: Config, ranges: Sequence[tuple[float, float]], count: int) -> list[tuple[Array, Array]]:
    """For each range of depths, up to `count` different states in it, and their depths."""
    [(states, depths)] = distance_table(_PUZZLE, **table_resources(config)).batches()
    rng = np.random.default_rng(config.seed)
    pools = (np.flatnonzero((low <= depths) & (depths <= high)) for low, high in ranges)
    chosen = (rng.permutation(pool)[:count][: config.first] for pool in pools)
    return [(states[some], depths[some]) for some in chosen]


def _measure(heuristic: Heuristic, states: Array, depths: Array, weight: float = 1.0) -> dict[str, Any]:
    results = [astar(_PUZZLE, heuristic, state, weight=weight) for state in states]
    expanded, costs = np.array([(result.expanded, result.cost) for result in results]).T
    return {
        "states": len(states),
        "expanded": expanded.mean(),
        "branching_factor": branching_factor(expanded, depths).mean(),
        "optimal": int((costs == depths).sum()),
        "mean_ratio": (costs / depths).mean(),
        "worst_ratio": (costs / depths).max(),
    }
