"""The heading and number format of each column. CSV files keep the plain names and digits."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any


def count(value: float) -> str:
    """In full below a million, and to three digits from there."""
    for size, letter in ((1e12, "T"), (1e9, "G"), (1e6, "M")):
        if value >= size:
            return f"{value / size:.3g}{letter}" if value < 999.5 * size else f"{value / size:,.0f}{letter}"
    return f"{value:,.0f}"


def _seconds(value: float) -> str:
    return (
        f"{value:,.0f}" if value >= 100 or not value else f"{value:.3g}" if value >= 1e-3 else f"{value:.6f}"
    )


def _share(value: float) -> str:
    """Never rounded to none or to all."""
    return "<0.1%" if 0 < value < 0.0005 else ">99.9%" if 0.9995 <= value < 1 else f"{value:.1%}"


_two, _three = "{:,.2f}".format, "{:.3f}".format
_COLUMNS: dict[str, tuple[str, Callable[[Any], str]]] = {
    "label": ("heuristic", str),
    "search_label": ("search", str),
    "states": ("states", "{:,.0f}".format),
    "mean_h": ("mean h", _two),
    "entries": ("entries", "{:,}".format),
    "max_h": ("max h", str),
    "mean_true": ("mean distance", _two),
    "mae": ("mean abs. error", _two),
    "mae_sd": ("its s.d.", _two),
    "overestimate_rate": ("share over", _share),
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
    "seconds": ("seconds", _seconds),
    "build_seconds": ("build seconds", _seconds),
    "bytes": ("bytes", count),
    "work": ("count", count),
    "rate": ("per second", count),
    "peak_mb": ("peak MiB", count),
    "wall_seconds": ("whole command", _seconds),
    "first_run_seconds": ("first run", _seconds),
}


def readable(rows: Sequence[Mapping[Any, Any]]) -> list[dict[str, str]]:
    """Formatted cells under headings. A column with nothing in it is left out."""
    names = [name for name in rows[0] if any(_present(row.get(name)) for row in rows)]
    styles = {name: _COLUMNS.get(name, (name, str)) for name in names}
    return [
        {
            heading: style(row[name]) if _present(row.get(name)) else ""
            for name, (heading, style) in styles.items()
        }
        for row in rows
    ]


def _present(value: Any) -> bool:
    return value is not None and value == value
