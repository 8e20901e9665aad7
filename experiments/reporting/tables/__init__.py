"""What a reader sees of a section: who is best, the rivals side by side, and then all the measures."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from experiments.reporting import notes
from experiments.reporting.jobs import RunRecord
from experiments.reporting.parts import Cell, Column, Part, Table
from experiments.reporting.provenance import RUNS, commands, facts
from experiments.reporting.rivals import in_order, is_of_setting
from experiments.reporting.sections import Section
from experiments.reporting.statistics.effort import CAUSES
from experiments.reporting.tables.cells import Filled, Rows, name_column, number_columns
from experiments.reporting.tables.findings import findings, verdicts
from experiments.reporting.tables.layouts import across, down

_TITLES = {"evaluate": "Heuristic quality", "solve": "Search effort"}
_ALL = {
    "evaluate": (
        *("seeds_used", "runs", "mean_h", "mae", "overestimate_rate", "rank_correlation", "best_child_rate"),
        *("raw_mae", "raw_overestimate_rate", "mean_overestimate", "max_overestimate", "inconsistency_rate"),
        *("build_seconds", "bytes"),
    ),
    "solve": (
        *("seeds_used", "runs", "solved", *CAUSES, "mean_cost", "optimal_rate", "cost_ratio", "proved_gap"),
        *(
            "cut_short",
            "cut_cost",
            "cut_gap",
            "generated",
            "generated_geomean",
            "generated_median",
            "expanded",
        ),
        *(
            "seconds",
            "seconds_median",
            "nodes_per_second",
            "branching_factor",
            "mean_h",
            "build_seconds",
            "bytes",
        ),
    ),
}
_BRIEF = {
    "evaluate": ("mean_h", "mae", "overestimate_rate", "rank_correlation", "best_child_rate"),
    "solve": ("solved", "mean_cost", "optimal_rate", "generated", "seconds"),
}
_SIDE_BY_SIDE = ("generated_geomean", "seconds_geomean", "mean_cost")
_PAIRS = ("pairs", "outcomes", "cost_difference", "generated_ratio", "seconds_ratio")
_MOST_SIDE_BY_SIDE = 16  # columns of numbers, unless one measure needs more
_MOST_GAPS, _LONGEST_CAUSE = 50, 100


def section_part(section: Section, pairs: pd.DataFrame) -> Part:
    """It opens with the rivals side by side if there are several settings, and else with the brief table."""
    rows, layout = _rows(section), section.layout
    side_by_side = [_side_by_side(section, rows)] if len(section.contests) > 1 else []
    is_chosen = bool(layout.columns or layout.across)
    brief = replace(_brief(section, rows), is_shown=is_chosen or not side_by_side)
    whole = _long(
        section,
        _without_idle_counts(section, rows),
        _ALL[section.stage],
        title="All measures",
        notes=notes.of(section),
    )
    begun = [job for job in section.jobs if job.begun]
    return Part(
        f"{_TITLES[section.stage]}: {section.domain}, {section.instances}",
        [*side_by_side, brief, whole, *([] if pairs.empty else [_paired(section, pairs)])],
        list(findings(section)),
        facts=facts([job.manifest for job in begun], [job.seed for job in begun]),
        commands=commands(job.command for job in section.jobs),
    )


def _rows(section: Section) -> Rows:
    """The methods that are shown, and then the published figures."""
    rows: dict[Any, dict[Any, Any]] = section.shown.to_dict("index")
    for row in rows.values():
        if not row["bytes"]:
            del row["bytes"], row["build_seconds"]
        if section.stage == "solve":
            row["is_empty"] = not row["solved"]
            row["solved"] = (
                f"{row['solved']}/{row['attempted']}{_missing(row['attempted'] - row['finished'])}"
            )
        else:
            row["is_empty"], row["runs"] = (
                pd.isna(row["mae"]),
                f"{row['runs']}{_missing(row['incomplete_runs'])}",
            )
    for place, figure in enumerate(section.published):
        names = {"short_label": f"{figure['label']} (published)", "short_search": figure["search_label"]}
        rows[f"published {place}"] = figure | names | {"solved": figure.get("coverage"), "group": None}
    return rows


def _without_idle_counts(section: Section, rows: Rows) -> Rows:
    """The counts of seeds and of runs show only where they say something."""
    runs, seeds = section.shown["runs"], section.shown["seeds_used"].fillna(0)
    is_lost = section.stage == "evaluate" and section.shown["incomplete_runs"].any()
    idle = {"seeds_used": seeds.max() < 2, "runs": not (is_lost or (runs > seeds)[seeds > 0].any())}
    return {number: {k: v for k, v in row.items() if not idle.get(k)} for number, row in rows.items()}


def _of_rival(section: Section) -> list[str]:
    return ["short_label", *(key for key in section.keys if not is_of_setting(key))]


def _names(section: Section, rows: Rows) -> list[str]:
    """The columns that name a row. Where groups have rivals, the setting comes first."""
    searches = ["short_search"] * (len({row["short_search"] for row in rows.values()}) > 1)
    setting = [*searches, *filter(is_of_setting, section.keys)]
    rival = _of_rival(section)
    return [*setting, *rival] if len(section.contests) > 1 else [*rival, *setting]


def _long(section: Section, rows: Rows, measures: Sequence[str], **more: Any) -> Table:
    names = [name_column(rows, name, section.layout) for name in _names(section, rows)]
    numbers = number_columns(rows, measures, section.layout, section.standings)
    return down([*names, *numbers], {number: row["group"] for number, row in rows.items()}, **more)


def _brief(section: Section, rows: Rows) -> Table:
    """The table for a paper, as the keys of `table` want it."""
    layout = section.layout
    measures = [name for name in layout.columns if name in section.summary] or _BRIEF[section.stage]
    more: dict[str, Any] = {"title": "In brief", "suffix": "-brief", "is_plain": not layout.intervals}
    more["notes"] = notes.of(section)
    laid = {
        "heuristic": _of_rival(section),
        "search": ["short_search"],
        **{key: [key] for key in section.keys},
    }.get(layout.across or "")
    if not laid:
        return _long(section, rows, measures, **more)
    ours = {number: rows[number] for number in section.shown.index}
    numbers = number_columns(ours, measures, layout, section.standings)
    return _laid_across(section, ours, laid, [], numbers, **more)


def _side_by_side(section: Section, rows: Rows) -> Table:
    ours, shown = {number: rows[number] for number in section.shown.index}, section.shown
    measures = [*["solved"] * bool((shown["solved_rate"] < 1).any()), *_SIDE_BY_SIDE]
    measures = measures[: max(_MOST_SIDE_BY_SIDE // shown["rival"].nunique(), len(measures) - 2)]
    numbers = number_columns(ours, measures, section.layout, section.standings, lags=True)
    best = verdicts(section, _SIDE_BY_SIDE[0])
    column = Column("Fewest nodes", "remark", "The best by the geometric mean, and its lead over the next.")
    remark = Filled(column, {number: best.get(row["group"], Cell("")) for number, row in ours.items()})
    laid = _of_rival(section)
    more = {"title": "Side by side", "suffix": "-rivals", "notes": notes.side_by_side(section)}
    return _laid_across(section, ours, laid, [remark], numbers, **more)


def _laid_across(
    section: Section, rows: Rows, laid: list[str], remarks: list[Filled], numbers: list[Filled], **more: Any
) -> Table:
    """With a column of each measure for each value of the name columns that are `laid`."""
    layout, rest = section.layout, [name for name in _names(section, rows) if name not in laid]
    places = {n: (tuple(row[k] for k in rest), tuple(row[k] for k in laid)) for n, row in rows.items()}
    order = section.shown.sort_values("place", kind="stable")
    if laid[0] == "short_label":
        headings = order["rival"]
    elif laid == ["short_search"]:
        headings = order["short_search"].map(layout.renamed)
    else:
        headings = in_order(order, [], laid)[laid[0]]
        by = f" by {layout.key_name(laid[0])}"
        numbers = [Filled(column._replace(heading=column.heading + by), cells) for column, cells in numbers]
    names = [name_column(rows, name, layout) for name in rest]
    return across(
        [*names, *remarks], numbers, places, {places[n][1]: text for n, text in headings.items()}, **more
    )


def _paired(section: Section, pairs: pd.DataFrame) -> Table:
    rows: dict[Any, dict[Any, Any]] = pairs.to_dict("index")
    baselines = {}
    for number, row in rows.items():
        theirs = section.summary.loc[row["opponent"]]
        row["outcomes"], row["is_empty"] = (
            f"{row['cheaper']} / {row['tied']} / {row['dearer']}",
            not row["pairs"],
        )
        setting = "" if row["equal_settings"] else theirs["setting"]
        baselines[number] = Cell(", ".join(filter(None, [theirs["rival"], setting])))
    names = [
        name_column(rows, name, section.layout) for name in _names(section, section.shown.to_dict("index"))
    ]
    title = "Paired comparisons"
    if len(texts := {cell.text for cell in baselines.values()}) == 1:
        title = f"Paired with the baseline {texts.pop()}"
    else:
        names.append(
            Filled(Column("Baseline", "name", "At the same settings, unless it names others."), baselines)
        )
    columns = [*names, *number_columns(rows, _PAIRS[pairs["pairs"].nunique() == 1 :], section.layout)]
    groups = {number: section.groups[number] for number in rows}
    return down(columns, groups, title=title, suffix="-pairs", notes=notes.paired(pairs))


def gaps_part(gaps: Sequence[RunRecord], root: Path) -> Part:
    """Failures first."""
    shown = sorted(gaps, key=lambda job: job.status != "failed")[:_MOST_GAPS]
    rows = [
        {
            "Run": str(job.folder.relative_to(root)),
            "Stage": job.stage,
            "Status": job.status,
            "Cause": job.message[:_LONGEST_CAUSE] + "…" * (len(job.message) > _LONGEST_CAUSE),
        }
        for job in shown
    ]
    remarks = [f"These are {len(shown)} of {len(gaps):,}."] * (len(shown) < len(gaps))
    remarks += [
        f"An instance without a result counts as not solved. {RUNS} has each run, with its whole cause."
    ]
    tables = [Table.of_texts(rows, len(rows[0]), remarks)]
    return Part("Missing and failed runs", tables, commands=commands(job.command for job in shown))


def _missing(count: int) -> str:
    return f" ({count} missing)" if count > 0 else ""
