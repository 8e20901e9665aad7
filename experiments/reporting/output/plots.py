"""The figures of a section. Each function draws one, and returns its caption or None."""

from collections.abc import Callable, Iterator
from functools import partial
from math import ceil
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from experiments.reporting.output.figures import Picture, line_style, logarithmic, picture
from experiments.reporting.output.markup import one_line
from experiments.reporting.sections import Section
from experiments.reporting.statistics.anytime import curves
from search.result import Status

Plot = Callable[[Figure, Section, pd.DataFrame], str | None]  # the frame is the shown part of the summary
_MOST_LINES = 24
_MOST_MARKED = 12  # points with their value beside them
_MOST_POINTS = 400  # of a curve
_LEGEND_CHARACTERS = 104
_LONGEST_LABEL = 84


def pictures(section: Section) -> Iterator[Picture]:
    searches = [_nodes_by_depth, _quality_by_effort, _coverage_by_time, _cost_by_time]
    for plot in () if section.rows.empty else [_h_by_distance] if section.stage == "evaluate" else searches:
        if drawn := picture(partial(_finished, plot, section)):
            yield drawn


def _finished(plot: Plot, section: Section, figure: Figure) -> str | None:
    methods = section.summary[section.summary.index.isin(section.rows["method"])]
    line_names = methods["family" if plot is _quality_by_effort else "name"]
    distinct = line_names.unique()
    spaced = np.linspace(0, len(distinct) - 1, _MOST_LINES).round().astype(int)
    shown = methods[line_names.isin(distinct[spaced])]
    if not (caption := plot(figure, section, shown)):
        return None
    lines = [line for line in figure.axes[0].get_lines() if line.get_gid() is not None]
    shared, labels = _factored([one_line(str(line.get_gid())) for line in lines], section.keys)
    columns = max(1, min(len(labels), _LEGEND_CHARACTERS // (max(map(len, labels)) + 8)))
    legend = figure.legend(lines, [""] * len(lines), loc="outside lower center", ncols=columns, fontsize=9)
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set_text(label)  # as an argument, one that starts with an underscore may be dropped
    legend.set_title(shared)
    legend.get_title().set_fontsize(9)
    figure.suptitle(_short(one_line(f"{section.domain}, {section.instances}")))
    figure.set_size_inches(7.4, 3.7 + 0.2 * (ceil(len(labels) / columns) + bool(shared)))
    part = f" It shows {len(shown)} of the {len(methods)} methods, spread over the table."
    return caption + (part if len(shown) < len(methods) else "")


def _factored(names: list[str], keys: list[str]) -> tuple[str, list[str]]:
    """For a legend: how all the names begin, and the rest of each, with `weight` for `search.weight`."""
    for key in keys:
        names = [name.replace(f", {key}=", f", {key.removeprefix('search.')}=") for name in names]
    shared = names[0].rpartition(", ")[0] if keys else ""
    while shared and not all(name.startswith(f"{shared}, ") for name in names):
        shared = shared.rpartition(", ")[0]
    return _short(shared), [_short(name[len(shared) + 2 :] if shared else name) for name in names]


def _each(rows: pd.DataFrame, methods: pd.DataFrame) -> Iterator[tuple[Any, pd.DataFrame, dict[str, Any]]]:
    """The summary, the rows and the line of each method that has rows. A line's `gid` is its legend."""
    for place, method in enumerate(methods[["name", "attempted"]].itertuples()):
        if not (own := rows[rows["method"] == method.Index]).empty:
            yield method, own, line_style(place) | {"gid": method.name, "markersize": 4}


def _h_by_distance(figure: Figure, section: Section, methods: pd.DataFrame) -> str:
    axes, ends = figure.subplots(), section.rows["distance"].agg(["min", "max"])
    axes.plot(ends, ends, "--", color="black", linewidth=1, gid="h = true distance", zorder=3)
    for _, curve, style in _each(section.rows, methods.assign(attempted=0)):
        axes.plot(curve["distance"], curve["mean_h"], **style)
        axes.fill_between(
            curve["distance"], curve["min_h"], curve["max_h"], color=style["color"], alpha=0.08, lw=0
        )
    axes.set(xlabel="true distance", ylabel="h")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    return "Mean h at each true distance. The bands reach from the least h to the greatest."


def _nodes_by_depth(figure: Figure, section: Section, methods: pd.DataFrame) -> str | None:
    points = section.common[section.common["generated"] > 0]
    known = bool(points["optimal"].notna().all())
    depth = points["optimal"] if known else points.groupby("state")["cost"].transform("min")
    if depth.nunique() < 2 or not methods.index.isin(points["method"]).any():
        return None
    axes = figure.subplots()
    for _, own, style in _each(points.assign(depth=depth), methods):
        means = own.groupby("depth")["generated"].mean()
        axes.plot(means.index, means, markevery=ceil(len(means) / 60), **style)
    axes.set(xlabel="optimal cost" if known else "least cost found", ylabel="nodes generated")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    logarithmic(axes, "y")
    return "Mean nodes generated against the depth of the instance."


def _quality_by_effort(figure: Figure, section: Section, methods: pd.DataFrame) -> str | None:
    """Methods that differ only in the swept number `section.along` lie on one line."""
    measure = "optimal_rate" if methods["optimal_rate"].notna().any() else "mean_cost"
    scale = 100 if measure == "optimal_rate" else 1
    ours = methods.sort_values(section.along, key=pd.to_numeric) if section.along else methods
    theirs = [f | {"family": f"{f['label']}, {f['search_label']} (published)"} for f in section.published]
    points = pd.concat([ours.assign(own=True), pd.DataFrame(theirs).assign(own=False)])
    points = points[points[measure].notna() & (points["generated"].fillna(points["seconds"]) > 0)]
    if len(points) < 2:
        return None
    families = list(dict.fromkeys([*methods["family"], *points["family"]]))
    marked = section.along and len(ours) <= _MOST_MARKED
    panels = figure.subplots(1, 2, sharey=True, gridspec_kw={"wspace": 0.06})
    for axes, effort in zip(panels, ("generated", "seconds"), strict=True):
        for name, own in sorted(points.groupby("family"), key=lambda pair: families.index(pair[0])):
            x, y, style = own[effort].clip(lower=1e-6), own[measure] * scale, line_style(families.index(name))
            style |= {} if len(own) > 1 else {"linestyle": ""}
            axes.plot(x, y, gid=name, markersize=6, fillstyle="full" if own["own"].all() else "none", **style)
            if (bars := own[f"{measure}_ci"] * scale).notna().any():
                axes.vlines(x, y - bars, y + bars, color=style["color"], linewidth=1)
            for value, *place in (
                zip(own[section.along], x, y, strict=True) if marked and len(own) > 1 else ()
            ):
                axes.annotate(value, tuple(place), (5, 3), textcoords="offset points", fontsize=8)
        axes.set_xlabel("mean seconds" if effort == "seconds" else "mean nodes generated")
        logarithmic(axes, "x")
    panels[0].set_ylabel("% optimal" if measure == "optimal_rate" else "mean cost")
    if measure == "optimal_rate":
        low = max(panels[0].get_ylim()[0], 0)
        panels[0].set_ylim(low - (100 - low) / 50, min(panels[0].get_ylim()[1], 100 + (100 - low) / 12))
    remarks = {
        f" A line joins the values of {section.along} in order.": section.along,
        " Bars are 95% intervals over seeds.": points[f"{measure}_ci"].notna().any(),
        " Hollow marks are published figures, from other machines and other ways of counting.": theirs,
    }
    return "Solution quality against effort." + "".join(text for text, holds in remarks.items() if holds)


def _coverage_by_time(figure: Figure, section: Section, methods: pd.DataFrame) -> str | None:
    solved = section.rows[
        (section.rows["status"] == Status.SOLVED) & section.rows["method"].isin(methods.index)
    ]
    if solved["state"].nunique() < 2:
        return None
    axes, last = figure.subplots(), max(section.rows["seconds"].max(), 1e-6)
    for method, own, style in _each(solved, methods):
        seconds, shares = coverage(own["seconds"].clip(lower=1e-6).to_numpy(), method.attempted)
        steps = [seconds[0], *seconds, last], [0, *shares, shares[-1]]
        axes.step(*steps, where="post", markevery=[len(seconds)], **style)
    axes.set(xlabel="seconds of search, for each instance", ylabel="% solved", ylim=(0, 103))
    logarithmic(axes, "x")
    return (
        "Coverage against time: the share of all instances, missing ones too, solved within that time each."
    )


def coverage(seconds: Any, attempted: int) -> tuple[Any, Any]:
    """Rising times, and the percentage solved within each. Many are thinned, but each point is exact."""
    ordered = np.sort(seconds)
    times = np.unique(ordered[np.linspace(0, len(ordered) - 1, _MOST_POINTS).round().astype(int)])
    return times, 100 * np.searchsorted(ordered, times, side="right") / attempted


def _cost_by_time(figure: Figure, section: Section, methods: pd.DataFrame) -> str | None:
    means = curves(section.rows[section.rows["method"].isin(methods.index)])
    if len(means) < 2:
        return None
    axes = figure.subplots()
    for _, own, style in _each(means, methods):
        seconds = own["seconds"].clip(lower=1e-6)
        axes.step(seconds, own["cost"], where="post", markevery=[0, -1], **style)
        axes.step(seconds, own["lower_bound"], where="post", color=style["color"], linewidth=0.7)
    axes.set(xlabel="seconds of search", ylabel="mean cost")
    logarithmic(axes, "x")
    return (
        "Cost of the best solution against time, with its proved lower bound as a thin line. A curve starts "
        "when each instance has a solution. Instances that all these methods have one for: "
        f"{means['states'].max()}."
    )


def _short(label: str) -> str:
    half = _LONGEST_LABEL // 2
    return label if len(label) <= _LONGEST_LABEL else f"{label[:half]}…{label[-half:]}"
