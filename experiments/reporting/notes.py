"""The notes that say how to read a table."""

from collections.abc import Iterable
from typing import Any

from experiments.reporting.methods import code_of
from experiments.reporting.provenance import RUNS
from experiments.reporting.sections import Section
from search.support.provenance import same_code

_MOST_NOTES = 5  # of one kind
_QUALITY_NOTE = (
    "A state is over if h exceeds its distance, and the excess is taken over those states. A move is "
    "inconsistent if h falls by more than its cost. Raw figures are of a network before calibration."
)
_EFFORT_NOTE = (
    "Cost, gap, nodes and seconds are means over those instances; a method that solved none is left out. "
    "The share optimal is of all instances with a known optimum. The proved gap is cost / lower bound - 1. "
    "Seconds are of search alone, and build seconds of making tables or training. Nodes include duplicates, "
    "but not the start or the move back to the parent."
)
_CUT_NOTE = (
    "An instance is cut short if a limit ended its search after a solution was found. It does not count as "
    "solved. The mean cost and proved gap of these are over each method's own instances."
)
_WHOLE_SET_NOTE = (
    "Published rows of the whole set are means over other instances, and do not compare with ours."
)
_UNBOUNDED_NOTE = "A method has no gap if the lower bound of one of its instances is 0."
_REFUTED_NOTE = "The listed optimum is wrong, and is not used, where a solution or a bound refutes it: id {}."
SEEDS_NOTE = "± is the half-width of the 95% confidence interval of the mean over seeds (Student's t)."
PAIRS_NOTE = (
    "Each row is over the instances that both it and the baseline solved in all their runs. Ratios are "
    "geometric means of method / baseline. Brackets hold the 95% confidence interval, over instances or over "
    "seeds, whichever is wider, with no correction for the number of rows."
)


def run_notes(section: Section) -> list[str]:
    """What a reader must know of the runs before comparing their rows."""
    names = section.summary["name"]
    versions = {version for job in section.jobs if job.begun for version in job.code_versions}
    codes = ({code_of(job) for job in method.jobs if job.begun} for method in section.methods)
    mixed = (names[number] for number, each in enumerate(codes) if len(each) > 1)
    repeats = f"Runs that repeat another and are not counted: {len(section.repeats):,}. {RUNS} lists them."
    return [
        *_few(section.notes),
        *[f"These runs were made by different code of hstar: {', '.join(sorted(versions))}."]
        * (not same_code(versions)),
        *_few(f"The row {name} pools runs or models that different code of hstar made." for name in mixed),
        *[repeats] * bool(section.repeats),
    ]


def quality_notes(section: Section) -> list[str]:
    if (measured := section.summary.dropna(subset="mae")).empty:
        return []
    states, distance = measured[["states", "mean_true"]].iloc[0]
    return [f"States: {states:,.0f}, at a mean true distance of {distance:.2f}.", _QUALITY_NOTE]


def effort_notes(section: Section) -> list[str]:
    summary = section.summary
    partly = summary[summary["known_optima"].between(1, summary["finished"] - 1)]
    wrong = list(section.rows.loc[section.rows["refuted"], "id"].unique())
    unfinished = summary[summary["finished"] < summary["attempted"]]
    return [
        f"Instances that every method solved: {summary['common'].max()}.",
        _EFFORT_NOTE,
        *[_REFUTED_NOTE.format(", ".join(wrong[:_MOST_NOTES]) + ", …" * (len(wrong) > _MOST_NOTES))]
        * bool(wrong),
        *[_CUT_NOTE] * bool(summary["cut_short"].any()),
        *[_UNBOUNDED_NOTE] * bool(summary["unbounded"].any()),
        *_few(
            f"Optima are known for only {row.known_optima} of the {row.finished} instances of {_who(row)}."
            for row in partly.itertuples()
        ),
        *_few(
            f"Not finished: {_who(row)} has tried {row.finished} of {row.attempted}."
            for row in unfinished.itertuples()
        ),
        *[_WHOLE_SET_NOTE] * any(figure["instances"] != section.instances for figure in section.published),
        *dict.fromkeys(figure["credit"] for figure in section.published),
    ]


def _who(row: Any) -> str:
    return f"{row.short_label} with {row.name.removeprefix(f'{row.short_label}, ')}"


def _few(notes: Iterable[str]) -> list[str]:
    lines = list(notes)
    rest = len(lines) - _MOST_NOTES
    return lines[:_MOST_NOTES] + [f"The same holds for {rest:,} more; see summary.csv."] * (rest > 0)
