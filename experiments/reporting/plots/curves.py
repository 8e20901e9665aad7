"""Figures with a curve for each method."""

import numpy as np
from matplotlib.figure import Figure

from experiments.reporting.output.panels import Panels
from experiments.reporting.plots.lines import Palette, plan, time_unit
from experiments.reporting.sections import Section
from experiments.reporting.statistics.anytime import curves
from experiments.reporting.statistics.effort import EFFORTS
from search.domain import Array
from search.result import Status

_MOST_POINTS = 400  # of a curve
_MARKERS = 6  # on a curve
_MOST_BANDS = 3  # in a panel. More would blend into one
_LIMITS = {"seconds": ("time", "{} of search"), "expanded": ("expansions", "nodes expanded")}


def h_by_distance(section: Section, palette: Palette, figure: Figure) -> str:
    drawn = plan(section, palette)
    panels, ends = (
        Panels(figure, drawn.titles, x="true distance", y="mean h"),
        section.rows["distance"].agg(["min", "max"]),
    )
    has_bands = len(drawn.lines) <= _MOST_BANDS * len(drawn.titles)
    for line, own in drawn.each(section.rows):
        axes = panels.axes[line.panel]
        axes.plot(own["distance"], own["mean_h"], markevery=line.marked(len(own), _MARKERS), **line.style)
        if has_bands:
            axes.fill_between(
                own["distance"], own["min_h"], own["max_h"], color=line.style["color"], alpha=0.15, lw=0
            )
    for axes in panels.axes:
        axes.plot(ends, ends, color="0.6", linewidth=0.7, gid="h = true distance", zorder=1)
    panels.finish()
    bands = " The bands reach from the least h to the greatest." * has_bands
    return f"Mean h at each true distance.{bands}{drawn.remark}"


def nodes_by_depth(section: Section, palette: Palette, figure: Figure) -> str | None:
    points, drawn = section.common[section.common["generated"] > 0], plan(section, palette)
    known = bool(points["optimal"].notna().all())
    depth = points["optimal"] if known else points.groupby("instance")["cost"].transform("min")
    if depth.nunique() < 2:
        return None
    panels = Panels(
        figure, drawn.titles, x="optimal cost" if known else "least cost found", y="nodes generated", log="y"
    )
    for line, own in drawn.each(points[["method", "generated"]].assign(depth=depth)):
        if len(means := own.groupby("depth")["generated"].mean()):
            panels.axes[line.panel].plot(
                means.index, means, markevery=line.marked(len(means), _MARKERS), **line.style
            )
    panels.finish()
    return "Mean nodes generated against the depth of the instance." + drawn.remark


def coverage_by(effort: str, section: Section, palette: Palette, figure: Figure) -> str | None:
    """A method that solved none lies along the bottom."""
    rows, drawn = section.rows, plan(section, palette)
    unit, scale = time_unit(rows[effort]) if effort == "seconds" else ("", 1)
    spent = rows[effort].clip(lower=EFFORTS[effort]) * scale
    solved = rows[["method"]].assign(spent=spent)[rows["status"] == Status.SOLVED]
    if rows["instance"].nunique() < 2 or solved.empty:
        return None
    name, label = _LIMITS[effort]
    panels = Panels(figure, drawn.titles, x=f"{label.format(unit)}, for each instance", y="% solved", log="x")
    for line, own in drawn.each(solved):
        limits, shares = coverage(own["spent"].to_numpy(), section.summary["attempted"][line.method])
        x, y = (
            [limits.min(initial=spent.max()) if len(own) else spent.min(), *limits, spent.max()],
            [0, *shares],
        )
        marked = [place + 1 for place in line.marked(len(limits), _MARKERS // 2)] or [0]
        panels.axes[line.panel].step(x, [*y, y[-1]], where="post", markevery=marked, **line.style)
    panels.axes[0].update_datalim([(spent.max(), 100)])
    panels.finish(y_range=(0, 100))
    return (
        f"Coverage against {name}: the share of all instances, missing ones too, that were each solved "
        f"within that limit.{drawn.remark}"
    )


def coverage(spent: Array, attempted: int) -> tuple[Array, Array]:
    """Rising limits, and the percentage solved within each. Many are thinned, but each point is exact."""
    ordered = np.sort(spent)
    places = np.linspace(0, len(ordered) - 1, min(_MOST_POINTS, len(ordered))).round().astype(int)
    limits = np.unique(ordered[places])
    return limits, 100 * np.searchsorted(ordered, limits, side="right") / attempted


def cost_by_time(section: Section, palette: Palette, figure: Figure) -> str | None:
    drawn = plan(section, palette)
    means = curves(section.rows[section.rows["method"].isin([line.method for line in drawn.lines])])
    if len(means) < 2:
        return None
    unit, scale = time_unit(means["seconds"])
    panels = Panels(figure, drawn.titles, x=f"{unit} of search", y="mean cost", log="x")
    for line, own in drawn.each(means):
        if len(own):
            axes, seconds = panels.axes[line.panel], own["seconds"].clip(lower=EFFORTS["seconds"]) * scale
            axes.step(seconds, own["cost"], where="post", markevery=[0, -1], **line.style)
            axes.step(seconds, own["lower_bound"], where="post", color=line.style["color"], linewidth=0.5)
    panels.finish()
    return (
        "Cost of the best solution against time, with its proved lower bound as a thin line. A curve starts "
        "when each instance has a solution. Instances that all these methods have one for: "
        f"{means['states'].max()}.{drawn.remark}"
    )
