"""The notes that say how to read a table."""

from collections.abc import Iterable
from typing import Any

from experiments.reporting.sections import Section

_MOST_NOTES = 5  # of one kind
_QUALITY_NOTE = (
    "A state is over if h exceeds its distance, and the excess is taken over those states. A move is "
    "inconsistent if h falls by more than its cost."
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
SEEDS_NOTE = "± is the half-width of the 95% confidence interval of the mean over seeds (Student's t)."
PAIRS_NOTE = (
    "Each row is over the instances that both it and the baseline solved in all their runs. Ratios are "
    "geometric means of method / baseline. Brackets hold the 95% confidence interval, over instances or over "
    "seeds, whichever is wider, with no correction for the number of rows."
)


def quality_notes(section: Section) -> list[str]:
    if (measured := section.summary.dropna(subset="mae")).empty:
        return []
    states, distance = measured[["states", "mean_true"]].iloc[0]
    return [f"States: {states:,.0f}, at a mean true distance of {distance:.2f}.", _QUALITY_NOTE]


def effort_notes(section: Section) -> list[str]:
    summary = section.summary
    partly = summary[summary["known_optima"].between(1, summary["finished"] - 1)]
    unfinished = summary[summary["finished"] < summary["attempted"]]
    return [
        f"Instances that every method solved: {summary['common'].max()}.",
        _EFFORT_NOTE,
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
