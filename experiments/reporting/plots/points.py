"""Figures with a point for each method, or for each instance."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from experiments.reporting.output.figures import line_style
from experiments.reporting.output.panels import Panels
from experiments.reporting.plots.lines import (
    MOST_LINES,
    MOST_PANELS,
    Palette,
    left_out,
    spaced,
    styles,
    time_unit,
)
from experiments.reporting.rivals import is_of_setting, phrase
from experiments.reporting.sections import Section
from experiments.reporting.statistics.effort import EFFORTS
from search.result import Status

_MOST_LABELLED = 4  # points of a line with their value beside them
_MOST_DOTS = 1000  # in a panel


def quality_by_effort(section: Section, palette: Palette, figure: Figure) -> str | None:
    """Methods that differ only in a swept number of the search lie on one line. Other keys make the rows."""
    methods, layout, along = section.shown, section.layout, _along(section)
    measure = "optimal_rate" if methods["optimal_rate"].notna().any() else "mean_cost"
    methods = methods[methods[measure].notna() & (methods["generated"] > 0)]
    theirs = [figure for figure in section.published if measure in figure]
    if methods.empty or len(methods) + len(theirs) < 2:
        return None
    others = [key for key in section.keys if is_of_setting(key) and key != along]
    differs = methods["short_search"].nunique() > 1
    rest = [
        phrase(layout.renamed(row["short_search"]) * differs, row, others, layout)
        for _, row in methods.iterrows()
    ]
    methods = methods.assign(rest=rest, x=pd.to_numeric(methods[along]) if along else methods.index)
    is_split = len(section.contests) > 1 and methods["rest"].nunique() <= MOST_PANELS
    rows = [own for _, own in methods.groupby("rest", sort=False)] if is_split else [methods]
    unit, per_second = time_unit(pd.Series([*methods["seconds"], *(each.get("seconds") for each in theirs)]))
    efforts = {"generated": 1, "seconds": per_second}
    titles = [own["rest"].iloc[0] * is_split for own in rows for _ in efforts]
    label = "% optimal" if measure == "optimal_rate" else "mean cost"
    panels, drawn = Panels(figure, titles, x=["mean nodes generated", f"mean {unit}"], y=label, log="x"), 0
    for place, own in enumerate(rows):
        lines = spaced([line for _, line in own.groupby(["rival", "rest"], sort=False)], MOST_LINES)
        drawn += sum(map(len, lines))
        for axes, (effort, scale) in zip(panels.axes[2 * place :], efforts.items(), strict=False):
            firsts = pd.concat(line.head(1) for line in lines)
            for line, style in zip(lines, styles(firsts, "rest", palette), strict=True):
                spent = line[effort].clip(lower=EFFORTS[effort]) * scale
                _joined(panels, axes, line.assign(spent=spent).sort_values("x"), measure, along, style)
            for number, other in enumerate(theirs):
                style = line_style(number) | {
                    "color": "0.4",
                    "linestyle": "",
                    "fillstyle": "none",
                    "markersize": 4,
                }
                name = f"{other['label']}: {other['search_label']} (published)"
                axes.plot(
                    other.get(effort, np.nan) * scale, other[measure] * _scale(measure), gid=name, **style
                )
    panels.finish(y_range=(0, 100) if measure == "optimal_rate" else None)
    remarks = {
        f" A line joins the values of {layout.key_name(along or '')}, written beside its points.": along,
        " Bars are 95% intervals.": methods[f"{measure}_low"].notna().any(),
        " Hollow marks are published figures, from other machines and other ways of counting.": theirs,
    }
    text = "".join(remark for remark, holds in remarks.items() if holds)
    return f"Solution quality against effort.{text}{left_out(drawn, len(methods))}"


def _along(section: Section) -> str | None:
    """The numeric key of the search that has the most values."""
    shown = section.shown
    keys = [key for key in section.keys if is_of_setting(key) and shown[key].nunique() > 1]
    numeric = [
        key for key in keys if pd.to_numeric(shown[key].replace("", "0"), errors="coerce").notna().all()
    ]
    return max(numeric, key=lambda key: shown[key].nunique(), default=None)


def _scale(measure: str) -> int:
    return 100 if measure == "optimal_rate" else 1


def _joined(
    panels: Panels, axes: Axes, line: pd.DataFrame, measure: str, along: str | None, style: Any
) -> None:
    x = line["spent"].to_numpy()
    y, low, high = (line[measure + end].to_numpy() * _scale(measure) for end in ("", "_low", "_high"))
    axes.plot(x, y, **style | ({} if len(line) > 1 else {"linestyle": "", "markersize": 4}))
    for bar in zip(np.c_[x, x], np.c_[low, high], strict=True):
        axes.plot(*bar, "_-", color=style["color"], linewidth=0.5, markeredgewidth=0.5, alpha=0.6, zorder=1)
    if along and len(line) > 1 and (np.ptp(np.log(x)) > 0.1 or np.ptp(y) > 0):
        for place in spaced(range(len(line)), _MOST_LABELLED):
            panels.label(axes, line[along].iloc[place], (x[place], y[place]), style["color"])


def two_by_instance(section: Section, palette: Palette, figure: Figure) -> str | None:
    """The two rivals that generate the fewest nodes, at each setting that both have."""
    shown, rows = section.shown[section.shown["solved"] > 0], section.rows
    if len(section.contests) > 1:
        names = list(
            np.log(shown["generated_geomean"]).groupby(shown["rival"]).mean().sort_values().index[:2]
        )
        grid = shown[shown["rival"].isin(names)].reset_index().pivot_table("index", "group", "rival", "first")
        pairs = spaced(grid.reindex(columns=names).dropna().astype(int).to_numpy().tolist(), MOST_PANELS)
        titles = [shown["setting"][pair[0]] for pair in pairs]
    else:
        pairs, titles = [list(shown.sort_values("generated_geomean").index[:2])], [""]
        names = [style["gid"] for style in styles(shown.loc[pairs[0]], "setting", palette)]
        names = list(shown["rival"][pairs[0]]) if shown["rival"][pairs[0]].is_unique else names
    if len(names) < 2 or not pairs or rows["instance"].nunique() < 2:
        return None
    rows = rows[rows["method"].isin(np.ravel(pairs))]
    logs = np.log(rows["generated"].clip(lower=1)).where(rows["status"] == Status.SOLVED, np.inf)
    nodes = np.exp(logs.groupby([rows["method"], rows["instance"]]).mean())
    edge = 3 * np.exp(logs[np.isfinite(logs)].max())
    panels = Panels(figure, titles, x=f"nodes of {names[1]}", y=f"nodes of {names[0]}", log="xy")
    for axes, (first, second) in zip(panels.axes, pairs, strict=True):
        both = pd.concat([nodes[second], nodes[first]], axis=1, join="inner").fillna(np.inf).to_numpy()
        both, colour = (
            both[:: len(both) // _MOST_DOTS + 1],
            line_style(palette[shown["rival"][first]])["color"],
        )
        is_solved = np.isfinite(both).all(axis=1)
        axes.plot(
            *both[is_solved].T,
            "o",
            color=colour,
            markersize=2.2 if len(both) > 50 else 3.5,
            markeredgewidth=0,
            alpha=0.7,
        )
        axes.plot(*np.minimum(both[~is_solved], edge).T, "x", color="0.2", markeredgewidth=0.6)
        axes.plot((0, 1), (0, 1), transform=axes.transAxes, color="0.5", linewidth=0.6, zorder=1)
    panels.finish(is_square=True)
    return (
        "Nodes generated on each instance"
        + ", as a geometric mean over seeds" * bool(rows.groupby("method")["draw"].nunique().max() > 1)
        + f". Below the diagonal, {names[0]} needs fewer."
        + " A cross at the edge is an instance that one of them did not solve."
        * (not np.isfinite(logs).all())
    )
