"""What a reader sees of a section: its title, its tables and the notes that say how to read them."""

from typing import Any

from experiments.reporting.columns import readable
from experiments.reporting.sections import Section

_QUALITY = (
    *("label", "mean_h", "mae", "mae_sd", "overestimate_rate", "mean_overestimate", "max_overestimate"),
    *("inconsistency_rate", "build_seconds", "bytes"),
)
_EFFORT = (
    *("label", "search_label", "coverage", "mean_h", "mean_cost", "optimal_rate", "cost_ratio", "proved_gap"),
    *("cut_short", "cut_cost", "cut_gap"),
    *("generated", "expanded", "branching_factor", "seconds", "build_seconds", "bytes"),
)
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


def title(section: Section) -> str:
    subject = "Heuristic quality" if section.stage == "evaluate" else "Search effort"
    return f"{subject}: {section.domain}, {section.instances}"


def table(section: Section) -> list[dict[str, str]]:
    rows: list[dict[Any, Any]] = section.summary.to_dict("records")
    for row in rows:
        if row["runs"] > 1:
            row["label"] += f" ({row['runs']} runs)"
        if not row["bytes"]:
            del row["bytes"], row["build_seconds"]
        if section.stage == "solve":
            row["coverage"] = f"{row['solved']}/{row['attempted']}"
            row["cut_short"] = row["cut_short"] or None
    rows += (figure | {"label": f"{figure['label']} (published)"} for figure in section.published)
    columns = _QUALITY if section.stage == "evaluate" else _EFFORT
    return readable([{name: row.get(name) for name in columns} for row in rows])


def notes(section: Section) -> list[str]:
    first = section.summary.iloc[0]
    if section.stage == "evaluate":
        size = f"States: {first['states']:,.0f}, at a mean true distance of {first['mean_true']:.2f}."
        return [size, _QUALITY_NOTE]
    lines = [f"Instances that every method solved: {section.summary['common'].max()}.", _EFFORT_NOTE]
    lines += [_CUT_NOTE] if section.summary["cut_short"].any() else []
    partly = section.summary[section.summary["known_optima"].between(1, section.summary["finished"] - 1)]
    lines += (
        f"Optima are known for only {row.known_optima} of the {row.finished} instances "
        f"of {row.label} with {row.search_label}."
        for row in partly.itertuples()
    )
    unfinished = section.summary[section.summary["finished"] < section.summary["attempted"]]
    lines += (
        f"Not finished: {row.label} with {row.search_label} has tried {row.finished} of {row.attempted}."
        for row in unfinished.itertuples()
    )
    return [*lines, *dict.fromkeys(figure["credit"] for figure in section.published)]


def provenance(section: Section) -> str:
    machines = {
        f"{m['hardware']}, threads={m['threads']}, hstar {m['code_version']}" for _, m in section.runs
    }
    return f"Measured on {'; '.join(sorted(machines))}."
