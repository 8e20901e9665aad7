"""The figures of a section, as PNG files."""

from collections.abc import Iterator
from io import BytesIO
from math import ceil, floor, log10
from typing import Any

import pandas as pd
from matplotlib import colormaps, rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator

from experiments.reporting.effort import METHOD, of_method
from experiments.reporting.sections import Section

STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # a label is the user's text
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "grid.alpha": 0.25,
    "legend.frameon": False,
}
_MARKERS = "osD^vP"
_LEGEND_CHARACTERS = 110
_LONGEST_LABEL = 70


def figures(section: Section) -> Iterator[tuple[str, bytes]]:
    """The caption and image of each."""
    plots = [_h_by_distance] if section.stage == "evaluate" else [_nodes_by_depth, _quality_by_effort]
    for plot in [*(() if section.points.empty else plots), _cost_by_time]:
        with rc_context(STYLE):
            figure = Figure(layout="constrained")
            if caption := plot(figure, section):
                lines = figure.axes[0].get_lines()
                labels = [_short(str(line.get_label())) for line in lines]
                columns = max(1, min(len(labels), _LEGEND_CHARACTERS // (max(map(len, labels)) + 6)))
                figure.legend(lines, labels, loc="outside lower center", ncols=columns)
                figure.suptitle(f"{section.domain}, {section.instances}")
                figure.set_size_inches(8.5, 4.2 + 0.22 * ceil(len(labels) / columns))
                figure.savefig(image := BytesIO(), format="png", dpi=110)
        if caption:
            yield caption, image.getvalue()


def _h_by_distance(figure: Figure, section: Section) -> str:
    axes = figure.subplots()
    ends = section.points["distance"].agg(["min", "max"])
    axes.plot(ends, ends, "--", color="black", linewidth=1, label="h = true distance", zorder=3)
    for index, label in reversed(list(enumerate(section.summary["label"]))):
        curve, style = section.points[section.points["label"] == label], line_style(index)
        axes.plot(curve["distance"], curve["mean_h"], markersize=3, label=label, **style)
        axes.fill_between(
            curve["distance"], curve["min_h"], curve["max_h"], color=style["color"], alpha=0.08, lw=0
        )
    axes.set(xlabel="true distance", ylabel="h")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    return "Mean h at each true distance. The bands reach from the least h to the greatest."


def _nodes_by_depth(figure: Figure, section: Section) -> str | None:
    points = section.points[section.points["generated"] > 0]
    known = bool(points["optimal"].notna().all())
    depth = points["optimal"] if known else points.groupby("state")["cost"].transform("min")
    if depth.nunique() < 2:
        return None
    axes = figure.subplots()
    for index, method in enumerate(section.summary[METHOD].itertuples(index=False, name=None)):
        own = of_method(points, method)
        if not own.empty:
            means = own["generated"].groupby(depth).mean()
            axes.plot(means.index, means, markersize=4, label=", ".join(method), **line_style(index))
    axes.set(xlabel="optimal cost" if known else "least cost found", ylabel="nodes generated")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    logarithmic(axes, "y")
    return "Mean nodes generated against the depth of the instance."


def _quality_by_effort(figure: Figure, section: Section) -> str | None:
    ours = section.summary.assign(name=section.summary[METHOD].agg(", ".join, axis=1), published=False)
    theirs = pd.DataFrame(
        [f | {"name": f"{f['label']} (published)", "published": True} for f in section.published]
    )
    methods = pd.concat([ours, theirs], ignore_index=True)
    measure = "optimal_rate" if ours["optimal_rate"].notna().any() else "mean_cost"
    methods = methods[methods[measure].notna() & (methods["generated"] > 0)]
    if len(methods) < 2:
        return None
    panels = figure.subplots(1, 2, sharey=True, gridspec_kw={"wspace": 0.06})
    for axes, effort, name in zip(
        panels, ("generated", "seconds"), ("nodes generated", "seconds"), strict=True
    ):
        for index, method in zip(methods.index, methods.to_dict("records"), strict=True):
            style = line_style(index) | ({"markerfacecolor": "none"} if method["published"] else {})
            value = method[measure] * (100 if measure == "optimal_rate" else 1)
            axes.plot(method[effort], value, linestyle="", markersize=7, label=method["name"], **style)
        axes.set_xlabel(f"mean {name}")
        logarithmic(axes, "x")
    panels[0].set_ylabel("% optimal" if measure == "optimal_rate" else "mean cost")
    hollow = " Hollow marks are published figures, from other machines and other ways of counting."
    return "Solution quality against effort." + (hollow if methods["published"].any() else "")


def _cost_by_time(figure: Figure, section: Section) -> str | None:
    if section.curves.empty:
        return None
    axes = figure.subplots()
    for index, method in enumerate(section.summary[METHOD].itertuples(index=False, name=None)):
        own, name, style = of_method(section.curves, method), ", ".join(method), line_style(index)
        if not own.empty:
            seconds = own["seconds"].clip(lower=1e-6)
            axes.step(seconds, own["cost"], where="post", markevery=[0, -1], label=name, **style)
            axes.step(
                seconds, own["lower_bound"], "--", where="post", color=style["color"], label="its bound"
            )
    axes.set(xlabel="seconds of search", ylabel="mean cost")
    logarithmic(axes, "x")
    return (
        "Cost of the best solution against time, with its proved lower bound dashed. A curve starts when "
        "each instance has a solution. Instances that all these methods have one for: "
        f"{section.curves['states'].max()}."
    )


def logarithmic(axes: Axes, name: str) -> None:
    """Ticks as plain numbers: matplotlib's own would be formulas, which `STYLE` turns off."""
    axes.set(**{f"{name}scale": "log"})
    axis = getattr(axes, f"{name}axis")
    low, high = axis.get_view_interval()
    axes.set(**{f"{name}lim": (10 ** floor(log10(low)), 10 ** ceil(log10(high)))})
    axis.set_major_formatter(lambda value, _: EngFormatter(sep="")(value) if value >= 1 else f"{value:g}")
    axis.set_minor_formatter("")


def line_style(index: int) -> dict[str, Any]:
    return {"color": colormaps["tab10"](index % 10), "marker": _MARKERS[index % len(_MARKERS)]}


def _short(label: str) -> str:
    half = _LONGEST_LABEL // 2
    return label if len(label) <= _LONGEST_LABEL else f"{label[:half]}…{label[-half:]}"
