"""What a reader sees of a section: its title and its tables."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from experiments.reporting.jobs import RunRecord
from experiments.reporting.notes import PAIRS_NOTE, SEEDS_NOTE, effort_notes, quality_notes, run_notes
from experiments.reporting.output.columns import GAP, readable
from experiments.reporting.parts import Part
from experiments.reporting.provenance import RUNS, commands, facts
from experiments.reporting.sections import Section

_QUALITY = (
    *("seeds_used", "run_count", "mean_h", "mae", "overestimate_rate", "raw_mae", "raw_overestimate_rate"),
    *("mean_overestimate", "max_overestimate", "inconsistency_rate", "build_seconds", "bytes"),
)
_EFFORT = (
    *("seeds_used", "run_count", "coverage", "mean_h", "mean_cost", "optimal_rate", "cost_ratio"),
    *("proved_gap", "cut_short", "cut_cost", "cut_gap"),
    *("generated", "expanded", "branching_factor", "seconds", "build_seconds", "bytes"),
)
_BRIEF = {
    "evaluate": ("run_count", "mean_h", "mae", "overestimate_rate", "raw_mae", "raw_overestimate_rate"),
    "solve": ("coverage", "mean_cost", "optimal_rate", "generated", "seconds"),
}
_PAIRS = ("pairs", "outcomes", "cost_difference", "generated_ratio", "seconds_ratio")
_MOST_GAPS, _LONGEST_CAUSE = 50, 100


def main_part(section: Section) -> Part:
    solving, rows = section.stage == "solve", _rows(section)
    begun = [job for job in section.jobs if job.begun]
    part = Part(
        f"{'Search effort' if solving else 'Heuristic quality'}: {section.domain}, {section.instances}",
        *_table(section, rows, _EFFORT if solving else _QUALITY),
        notes=[
            *run_notes(section),
            *(effort_notes if solving else quality_notes)(section),
            *[SEEDS_NOTE] * ("seeds_used" in rows[0]),
        ],
        facts=facts([job.manifest for job in begun], [job.seed for job in begun]),
        commands=commands(job.command for job in section.jobs),
    )
    return replace(part, brief=replace(part, table=_table(section, rows, _BRIEF[section.stage])[0]))


def _rows(section: Section) -> list[dict[Any, Any]]:
    """The counts of seeds and of runs show only where they say something."""
    summary, solving = section.summary, section.stage == "solve"
    seeds = summary["seeds_used"].fillna(0)
    repeated = (summary["runs"] > seeds)[seeds > 0].any()
    rows: list[dict[Any, Any]] = summary.to_dict("records")
    for row in rows:
        if not row["bytes"]:
            del row["bytes"], row["build_seconds"]
        if seeds.max() < 2:
            del row["seeds_used"]
        lost = 0 if solving else row["incomplete_runs"]
        row["run_count"] = f"{row['runs']}{_missing(lost)}" if repeated or lost else None
        if solving:
            row["coverage"] = (
                f"{row['solved']}/{row['attempted']}{_missing(row['attempted'] - row['finished'])}"
            )
            row["cut_short"] = row["cut_short"] or None
        row["absent"] = not row["finished"] if solving else pd.isna(row["mae"])
    return rows + [
        figure | {"short_label": f"{figure['label']} (published)", "short_search": figure["search_label"]}
        for figure in section.published
    ]


def pairs_part(section: Section, pairs: pd.DataFrame) -> Part:
    rows: list[dict[Any, Any]] = pairs.to_dict("records")
    for row in rows:
        row["outcomes"] = f"{row['cheaper']} / {row['tied']} / {row['dearer']}"
    table, text_columns = _table(section, rows, _PAIRS)
    return Part(f"Paired with the baseline {rows[0]['baseline']}", table, text_columns, [PAIRS_NOTE])


def gaps_part(gaps: Sequence[RunRecord], root: Path) -> Part:
    """Failures first."""
    shown = sorted(gaps, key=lambda job: job.status != "failed")[:_MOST_GAPS]
    table = [
        {
            "run": str(job.folder.relative_to(root)),
            "stage": job.stage,
            "status": job.status,
            "cause": job.message[:_LONGEST_CAUSE] + "…" * (len(job.message) > _LONGEST_CAUSE),
        }
        for job in shown
    ]
    notes = [f"These are {len(shown)} of {len(gaps):,}."] * (len(shown) < len(gaps))
    notes += [
        f"An instance without a result counts as not solved. {RUNS} has each run, with its whole cause."
    ]
    return Part("Missing and failed runs", table, 4, notes, commands=commands(job.command for job in shown))


def _table(section: Section, rows: list[dict[Any, Any]], measures: Sequence[str]) -> tuple[list[Any], int]:
    texts = ["short_label", *["short_search"] * (section.stage == "solve"), *section.keys]
    table = readable(rows, [*texts, *measures])
    for row, cells in zip(rows, table, strict=True):
        if row.get("absent"):
            cells.update((name, cell or GAP) for name, cell in list(cells.items())[len(texts) :])
    return table, len(texts)


def _missing(count: int) -> str:
    return f" ({count} missing)" if count > 0 else ""
