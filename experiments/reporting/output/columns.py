"""The heading and number format of each column. CSV files keep the plain names and digits."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

GAP = "\N{EN DASH}"  # in the cells of a run that has no results


def count(value: float) -> str:
    """In full below a million, and to three digits from there."""
    for size, letter in ((1e12, "T"), (1e9, "G"), (1e6, "M")):
        if value >= size:
            return f"{value / size:.3g}{letter}" if value < 999.5 * size else f"{value / size:,.0f}{letter}"
    return f"{value:,.0f}"


def _three_digits(value: float) -> str:
    return (
        f"{value:,.0f}" if value >= 100 or not value else f"{value:.3g}" if value >= 1e-3 else f"{value:.6f}"
    )


def _share(value: float) -> str:
    """Never rounded to none or to all."""
    return "<0.1%" if 0 < value < 0.0005 else ">99.9%" if 0.9995 <= value < 1 else f"{value:.1%}"


_two, _three = "{:,.2f}".format, "{:.3f}".format
_COLUMNS: dict[str, tuple[str, Callable[[Any], str]]] = {
    "label": ("heuristic", str),
    "short_label": ("heuristic", str),
    "short_search": ("search", str),
    "seeds_used": ("seeds", count),
    "run_count": ("runs", str),
    "states": ("states", "{:,.0f}".format),
    "mean_h": ("mean h", _two),
    "entries": ("entries", "{:,}".format),
    "max_h": ("max h", str),
    "mean_true": ("mean distance", _two),
    "mae": ("mean abs. error", _two),
    "overestimate_rate": ("share over", _share),
    "raw_mean_h": ("raw mean h", _two),
    "raw_mae": ("raw abs. error", _two),
    "raw_overestimate_rate": ("raw share over", _share),
    "mean_overestimate": ("mean excess", _two),
    "max_overestimate": ("max excess", _two),
    "inconsistency_rate": ("inconsistent moves", _share),
    "coverage": ("solved", str),
    "mean_cost": ("mean cost", _two),
    "optimal_rate": ("share optimal", _share),
    "cost_ratio": ("cost / optimum", _three),
    "proved_gap": ("proved gap", _share),
    "cut_short": ("cut short", count),
    "cut_cost": ("their cost", _two),
    "cut_gap": ("their gap", _share),
    "generated": ("nodes generated", count),
    "expanded": ("nodes expanded", count),
    "branching_factor": ("branching factor", _two),
    "seconds": ("seconds", _three_digits),
    "build_seconds": ("build seconds", _three_digits),
    "bytes": ("bytes", count),
    **{f"{work}_per_second": (f"{work}/s", count) for work in ("trained", "evaluated", "generated")},
    **{f"{what}_error": (f"{what} error", "{:.2g}".format) for what in ("value", "gradient")},
    "pairs": ("instances", count),
    "outcomes": ("cheaper / tied / dearer", str),
    "cost_difference": ("cost difference", "{:+z,.2f}".format),
    "generated_ratio": ("nodes ratio", _three_digits),
    "seconds_ratio": ("seconds ratio", _three_digits),
    "work": ("count", count),
    "rate": ("per second", count),
    "peak_mb": ("peak MiB", count),
    "wall_seconds": ("whole command", _three_digits),
    "first_run_seconds": ("first run", _three_digits),
}


def readable(rows: Sequence[Mapping[Any, Any]], names: Sequence[str] = ()) -> list[dict[str, str]]:
    """Formatted cells under headings, by default of the first row's keys. An empty column is left out."""
    filled = [name for name in names or rows[0] if any(_present(row.get(name)) for row in rows)]
    styles = {name: _COLUMNS.get(name, (name, str)) for name in filled}
    return [{heading: _cell(row, name, style) for name, (heading, style) in styles.items()} for row in rows]


def _cell(row: Mapping[Any, Any], name: str, style: Callable[[Any], str]) -> str:
    """With its interval: the half-width `<name>_ci`, or the ends `<name>_low` and `<name>_high`."""
    value, width, low, high = (row.get(name + end) for end in ("", "_ci", "_low", "_high"))
    if not _present(value):
        return ""
    if _present(width):
        return f"{style(value)} ± {style(round(width or 0, 9))}"
    return style(value) + (f" [{style(low)}, {style(high)}]" if _present(low) else "")


def _present(value: Any) -> bool:
    return value is not None and value == value
