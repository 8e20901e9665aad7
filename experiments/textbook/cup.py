"""Four searches meet a cup-shaped wall that opens towards the start."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.image import AxesImage

from experiments.config import Config
from experiments.reporting.exhibits import Exhibit
from experiments.reporting.output.figures import WIDTH
from heuristics.geometry import octile
from search.algorithms.best_first import astar, dijkstra, greedy
from search.domain import Array
from search.domains.grid import WALL, Grid
from search.expansion import replay
from search.result import Limits, Result


def expansions(config: Config) -> Exhibit:
    free = np.ones((33, 51), bool)
    free[6, 26:35] = free[26, 26:35] = free[6:27, 34] = False
    grid, limits = Grid(free), Limits(trace=True)
    start, h = grid.parse("7,16 44,16"), octile(grid)
    results = {
        "uniform-cost": dijkstra(grid, start, limits=limits),
        "greedy": greedy(grid, h, start, limits=limits),
        "A*": astar(grid, h, start, limits=limits),
        "weighted A*, w = 2": astar(grid, h, start, weight=2, limits=limits),
    }
    rows: list[dict[str, Any]] = [
        {"search": name, "expanded": result.expanded, "reopened": result.reopened, "cost": result.cost}
        for name, result in results.items()
    ]
    table = [
        {
            "search": name,
            "nodes expanded": f"{r.expanded:,}",
            "reopened": f"{r.reopened:,}",
            "cost": f"{r.cost:.2f}",
        }
        for name, r in results.items()
    ]

    def draw(figure: Figure) -> str:
        figure.set(size_inches=(WIDTH, 3.4), layout_engine="constrained")
        for axes, (name, result) in zip(figure.subplots(2, 2).flat, results.items(), strict=True):
            shading = _panel(axes, grid, start, result)
            axes.set_title(f"{name}\n{result.expanded:,} expanded, cost {result.cost:.1f}")
        bar = figure.colorbar(
            shading, ax=figure.axes, location="bottom", shrink=0.6, label="order of expansion"
        )
        bar.set_ticks([0, 1], labels=["first", "last"])
        return "Cells shaded by when each search first expands them, and its path from the dot to the star."

    note = "Eight moves, no corner cutting, and the octile heuristic. A reopened cell is expanded again."
    return Exhibit("Four searches and a cup-shaped wall", rows, table, [note], draw)


def _panel(axes: Axes, grid: Grid, start: Array, result: Result) -> AxesImage:
    assert result.expansions is not None and result.actions is not None
    order, (x, y) = np.full(grid.kinds.shape, np.nan), result.expansions[:, :2].T
    np.fmin.at(order, (y, x), np.linspace(0, 1, len(x)))
    axes.imshow(grid.kinds == WALL, cmap=ListedColormap(["#f0f0f0", "black"]))
    shading = axes.imshow(order, cmap="viridis_r", vmin=0, vmax=1, alpha=0.75)
    axes.plot(*replay(grid, start, result.actions)[0][:, :2].T, color="crimson")
    for cell, marker, size in ((start[:2], "o", 4), (start[2:], "*", 8)):
        axes.plot(
            *cell, marker, markersize=size, color="crimson", markeredgecolor="white", markeredgewidth=0.4
        )
    axes.set_axis_off()
    return shading
