"""From rows of numbers to columns of cells."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from experiments.reporting.choices import Layout
from experiments.reporting.output.columns import STYLES, Style, present, three_digits
from experiments.reporting.parts import Cell, Column
from experiments.reporting.statistics.effort import CAUSES
from experiments.reporting.statistics.standings import RANKED, Standings

GAP = "\N{EN DASH}"  # in the cells of a method that has no such result
TIMES = "\N{MULTIPLICATION SIGN}"
CLOSE = 1.1  # a ratio below this reads better as a percentage
Rows = Mapping[Any, Mapping[Any, Any]]  # by the number of a method, or a published figure's name
_NAMES = {"short_label": "heuristic", "rival": "heuristic", "short_search": "search"}
_NUMBER_OF = {"solved": "solved_rate"}  # the number behind a text
_ONLY_IF_ANY = (*CAUSES, "cut_short")


class Filled(NamedTuple):
    column: Column
    cells: dict[Any, Cell]  # by row


def name_column(rows: Rows, name: str, layout: Layout) -> Filled:
    """Of the heuristic, the search or a key."""
    texts = {number: str(row.get(name) or "") for number, row in rows.items()}
    cells = {
        number: Cell(layout.renamed(text) if name.startswith("short_") else text)
        for number, text in texts.items()
    }
    key = _NAMES.get(name, name)
    heading = layout.new_names.get(key) or capitalised(layout.key_name(key))
    return Filled(Column(heading, "name", "" if name in _NAMES else f"The value of {key}."), cells)


def number_columns(
    rows: Rows,
    names: Sequence[str],
    layout: Layout,
    standings: Standings | None = None,
    *,
    lags: bool = False,
) -> list[Filled]:
    """Those that are not empty. Below each number stands its interval, or with `lags` its lag."""
    filled = []
    for name in names:
        values = [row[name] for row in rows.values() if present(row.get(name))]
        if values and (name not in _ONLY_IF_ANY or any(values)):
            style = _in_units(name, rows)
            cells = {number: _cell(row, name, style) for number, row in rows.items()}
            if lags:
                cells = {number: cell._replace(below="") for number, cell in cells.items()}
            if standings and (measure := _NUMBER_OF.get(name, name)) in standings:
                standing = standings[measure]
                for number, own in standing[~standing["is_level"]].to_dict("index").items():
                    text, below, value, *_ = cells[number]
                    below = _lag(own, measure, style) if lags else below
                    cells[number] = Cell(text, below, value, own["is_best"], own["is_tied"])
            heading = layout.new_names.get(name) or capitalised(style.heading)
            filled.append(Filled(Column(heading, meaning=style.meaning), cells))
    return filled


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def interval(low: Any, high: Any, style: Style) -> str:
    """Empty if there is none, or if the digits that are shown would make it a point."""
    if not (present(low) and present(high)):
        return ""
    ends = [(style.short or style.text)(end) if abs(end) < 1e18 else "inf" for end in (low, high)]
    return f"[{ends[0]}, {ends[1]}]" * (ends[0] != ends[1])


def _in_units(name: str, rows: Rows) -> Style:
    """The times of a table are in milliseconds if all its means are below a second."""
    style = STYLES[name]
    if name.partition("_")[0] != "seconds" or name not in RANKED:
        return style
    is_short = all(row["seconds"] < 1 for row in rows.values() if present(row.get("seconds")))
    unit, scale = ("ms", 1000) if is_short else ("s", 1)
    heading = style.heading.replace("seconds", f"time ({unit})")
    return style._replace(heading=heading, text=lambda seconds: three_digits(seconds * scale))


def _cell(row: Mapping[Any, Any], name: str, style: Style) -> Cell:
    if not present(value := row.get(name)):
        return Cell(GAP * bool(row.get("is_empty")))
    name = _NUMBER_OF.get(name, name)
    number = None if isinstance(row.get(name), str) else row.get(name)
    return Cell(style.text(value), interval(row.get(f"{name}_low"), row.get(f"{name}_high"), style), number)


def _lag(standing: Mapping[Any, Any], measure: str, style: Style) -> str:
    lag = standing["lag"]
    if standing["is_best"] or not present(lag) or measure in _NUMBER_OF.values():
        return ""
    if RANKED[measure].is_ratio:
        return three_digits(lag) + TIMES if lag >= CLOSE else f"{lag - 1:+.1%}"
    return ("+" if lag > 0 else "-") + style.text(abs(lag))
