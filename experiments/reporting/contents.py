"""From each comparison to its part of the report."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import pandas as pd

from experiments.reporting.choices import Choices
from experiments.reporting.parts import Part
from experiments.reporting.plots import drawings
from experiments.reporting.plots.lines import Palette
from experiments.reporting.processes import results_of
from experiments.reporting.provenance import FACTS
from experiments.reporting.rivals import baselines
from experiments.reporting.sections import Comparison, Section, measured
from experiments.reporting.statistics.pairs import NOBODY, compare
from experiments.reporting.tables import section_part
from experiments.storage import solutions

_SOLUTION_CHARACTERS = 400_000  # on one page
_MOST_SOLVERS = 24  # whose solutions one table offers


class Content(NamedTuple):
    section: Section
    pairs: pd.DataFrame
    part: Part


def contents(
    comparisons: Sequence[Comparison], choices: Choices, palette: Palette, cores: int
) -> list[Content]:
    """The cores go to the tables. A lone table has them for its figures."""
    room = _SOLUTION_CHARACTERS // max(1, sum(each.stage == "solve" for each in comparisons))
    spare = cores if len(comparisons) == 1 else 1
    return results_of([partial(_content, each, choices, palette, room, spare) for each in comparisons], cores)


def _content(comparison: Comparison, choices: Choices, palette: Palette, room: int, cores: int) -> Content:
    section = measured(comparison, choices.table)
    tasks: list[Callable[[], Any]] = [
        partial(_tables, section, choices.baseline),
        *drawings(section, palette),
    ]
    (pairs, part), *drawn = results_of(tasks, cores)
    samples = _solutions(section, room) if section.stage == "solve" else None
    return Content(section, pairs, replace(part, pictures=list(filter(None, drawn)), solutions=samples))


def _tables(section: Section, baseline: str | None) -> tuple[pd.DataFrame, Part]:
    pairs = _pairs(section, baseline) if section.stage == "solve" else pd.DataFrame()
    return pairs, section_part(section, pairs)


def _pairs(section: Section, words: str | None) -> pd.DataFrame:
    """Each method against its baseline, in the order of the tables."""
    summary = section.summary
    opponents = baselines(summary, section.groups, words)
    if (opponents == NOBODY).all() or not summary["solved"].any():
        return pd.DataFrame()
    names = ["heuristic", "label", "search", "search_label", "short_label", "short_search", *section.keys]
    pairs = section.shown[[*names, *FACTS]].join(compare(section.rows, opponents), how="inner")
    theirs = summary.loc[opponents[pairs.index]]
    return pairs.assign(
        opponent=theirs.index,
        baseline=theirs["name"].to_numpy(),
        equal_settings=theirs["setting_key"].to_numpy() == summary["setting_key"][pairs.index].to_numpy(),
    )


def _solutions(section: Section, room: int) -> dict[str, Any] | None:
    """Those of one run of each method."""
    solvers = section.shown[section.shown["finished"] > 0].head(_MOST_SOLVERS)
    jobs = [next(job for job in section.methods[number].jobs if job.begun) for number in solvers.index]
    names = (solvers["rival"] + ", " + solvers["setting"]).str.removesuffix(", ")
    folders = {name: job.folder for name, job in zip(names, jobs, strict=True)}
    samples = solutions.shown(folders, room)
    return {"domain": jobs[0].manifest["settings"]["domain"], "samples": samples} if samples else None
