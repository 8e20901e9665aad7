"""The heading, number format and meaning of each column. CSV files keep the plain names and digits."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple


def count(value: float) -> str:
    """In full below a million, and to three digits from there."""
    for size, letter in ((1e12, "T"), (1e9, "G"), (1e6, "M")):
        if value >= size:
            return f"{value / size:.3g}{letter}" if value < 999.5 * size else f"{value / size:,.0f}{letter}"
    return f"{value:,.0f}"


def three_digits(value: float) -> str:
    """At least, and never with an exponent."""
    exponent = int(f"{value:.2e}".partition("e")[2] or 0) if value else 2
    return f"{value:,.{min(max(2 - exponent, 0), 6)}f}"


def _share(value: float) -> str:
    """Never rounded to none or to all."""
    return "<0.1%" if 0 < value < 0.0005 else ">99.9%" if 0.9995 <= value < 1 else f"{value:.1%}"


class Style(NamedTuple):
    heading: str
    text: Callable[[Any], str] = str
    meaning: str = ""
    short: Callable[[Any], str] | None = None  # for the ends of an interval, if not `text`


def _averages(name: str, noun: str, what: str, *texts: Any) -> dict[str, Style]:
    kinds = {"": ("", "Mean"), "_geomean": ("geomean ", "Geometric mean"), "_median": ("median ", "Median")}
    return {
        name + suffix: Style(prefix + noun, texts[0], f"{kind} of the {what}.", *texts[1:])
        for suffix, (prefix, kind) in kinds.items()
    }


_whole, _two, _three = "{:,.0f}".format, "{:,.2f}".format, "{:.3f}".format
_GENERATED = "nodes generated, with duplicates, but without the start and the move back to the parent"
# What `table.columns` may name. Each is a column of summary.csv.
MEASURES = {
    "seeds_used": Style("seeds", count, "The number of seeds behind the row."),
    "runs": Style("runs", str, "The runs that were asked for, with shards merged."),
    "states": Style("states", _whole, "The states on which h was measured."),
    "mean_h": Style("mean h", _two, "The mean estimate of the states; for a search, of its starts."),
    "mean_true": Style("mean distance", _two, "The mean true distance to the goal."),
    "mae": Style("mean abs. error", _two, "The mean of |h - true distance|."),
    "overestimate_rate": Style("share over", _share, "The states whose h exceeds their true distance."),
    "rank_correlation": Style(
        "rank correlation", _three, "Spearman's correlation of h with the true distance."
    ),
    "best_child_rate": Style(
        "best child",
        _share,
        "How often the move with the least cost + h is optimal. Ties are broken at random.",
    ),
    "raw_mean_h": Style("raw mean h", _two, "The mean h of a network before calibration."),
    "raw_mae": Style("raw abs. error", _two, "The mean absolute error before calibration."),
    "raw_overestimate_rate": Style("raw share over", _share, "The share over before calibration."),
    "mean_overestimate": Style("mean excess", _two, "The mean of h - true distance, where h is over."),
    "max_overestimate": Style("max excess", _two, "The greatest h - true distance."),
    "inconsistency_rate": Style(
        "inconsistent moves", _share, "The moves on which h falls by more than their cost."
    ),
    "solved": Style("solved", str, "Instances solved, of all that were asked for in all runs.", _share),
    "time_limit": Style("time limit", _whole, "Instances that ran out of time."),
    "node_limit": Style("node limit", _whole, "Instances that ran out of nodes."),
    "memory_limit": Style("memory limit", _whole, "Instances that ran out of memory."),
    "gave_up": Style("gave up", _whole, "Instances on which an incomplete search ended without a solution."),
    "unsolvable": Style("unsolvable", _whole, "Instances that were proved to have no solution."),
    "mean_cost": Style("cost", _two, "Mean cost of a solution."),
    "optimal_rate": Style(
        "optimal", _share, "The share solved optimally, of all instances with a known optimum."
    ),
    "cost_ratio": Style("cost / optimum", _three, "The mean of cost / optimum."),
    "proved_gap": Style("proved gap", _share, "The mean of cost / proved lower bound - 1."),
    "cut_short": Style(
        "cut short",
        _whole,
        "Instances whose search a limit ended after a solution was found. They are not solved.",
    ),
    "cut_cost": Style("their cost", _two, "Mean cost of the method's own instances that were cut short."),
    "cut_gap": Style(
        "their gap", _share, "Mean proved gap of the method's own instances that were cut short."
    ),
    **_averages("generated", "nodes", _GENERATED, _whole, count),
    **_averages("expanded", "expanded", "nodes expanded", _whole, count),
    **_averages("seconds", "seconds", "time of search alone, without loading or compiling", three_digits),
    "nodes_per_second": Style("nodes a second", count, "All nodes generated / all seconds of search."),
    "branching_factor": Style(
        "branching factor", _two, "The mean of the b for which b + b^2 + ... + b^cost is the nodes generated."
    ),
    "build_seconds": Style("build seconds", three_digits, "Of making the tables or training the model."),
    "bytes": Style("bytes", count, "The size of the tables or the model."),
}
STYLES = MEASURES | {
    "label": Style("heuristic"),
    "pairs": Style(
        "instances", _whole, "Those that both the method and its baseline solved in all their runs."
    ),
    "outcomes": Style(
        "cheaper / tied / dearer", str, "Instances by the method's cost against the baseline's."
    ),
    "cost_difference": Style("cost difference", "{:+z,.2f}".format, "The mean of method - baseline."),
    "generated_ratio": Style("nodes ratio", three_digits, "The geometric mean of method / baseline."),
    "seconds_ratio": Style("time ratio", three_digits, "The geometric mean of method / baseline."),
    "training_seconds": Style("training seconds", three_digits, "Mean time of training, without compiling."),
    "steps": Style("steps", _whole, "Mean steps of the optimiser."),
    "mean_absolute_error": Style("validation error", _two, "Mean |h - true distance| at the last step."),
    "greedy_solve_rate": Style(
        "greedy solves", _share, "Validation states that following the least h solves."
    ),
    **{f"{work}_per_second": Style(f"{work}/s", count) for work in ("trained", "evaluated", "generated")},
    **{f"{what}_error": Style(f"{what} error", "{:.2g}".format) for what in ("value", "gradient")},
    "entries": Style("entries", "{:,}".format),
    "max_h": Style("max h"),
    "work": Style("count", count),
    "rate": Style("per second", count),
    "peak_mb": Style("peak MiB", count),
    "wall_seconds": Style("whole command", three_digits),
    "first_run_seconds": Style("first run", three_digits),
}


def readable(rows: Sequence[Mapping[Any, Any]], names: Sequence[str] = ()) -> list[dict[str, str]]:
    """Formatted cells under headings, by default of the first row's keys. An empty column is left out."""
    filled = [name for name in names or rows[0] if any(present(row.get(name)) for row in rows)]
    styles = {name: STYLES.get(name, Style(name)) for name in filled}
    return [
        {
            style.heading: style.text(row[name]) if present(row.get(name)) else ""
            for name, style in styles.items()
        }
        for row in rows
    ]


def present(value: Any) -> bool:
    return value is not None and value == value
