"""Lists of edges: a table under a header, or the bare columns that networkx and SNAP write."""

import csv
import re
from pathlib import Path

from experiments.inputs.tables import Table, accepts, any_number, find_header, names_for, parse_table
from experiments.inputs.text import at_line, filled_lines, read_text
from search.errors import InputError

_COLUMNS = ("from", "to", "cost")
_ATTRIBUTES = re.compile(r"[\s,;]*\{(.*)\}$")  # networkx writes an edge's as a dict
_ATTRIBUTE = re.compile(r"""['"](\w+)['"]: *([^,]*)""")
_NO_EDGE = "this is no edge, and the file has no header with the columns from, to and cost"


def read_edges(path: Path) -> Table:
    """With the columns `from`, `to` and `cost`. In a file of just two columns, each edge costs 1."""
    if header := find_header(text := read_text(path), _COLUMNS):
        return parse_table(path, text, header, any_number)
    lines = {line: row for line, row in filled_lines(text) if not row.startswith("#")}
    if not lines:
        return Table(path, [], {})
    delimiter = _delimiter(lines[top := min(lines)])
    rows = {line: _cells(row, delimiter) for line, row in lines.items()}
    with at_line(path, top):
        names = _header(rows.pop(top)) if _is_header(top, rows) else _COLUMNS[: max(len(rows[top]), 2)]
    for line, cells in rows.items():
        if len(cells) != len(names):
            raise InputError(f"{path}, line {line}: {_NO_EDGE}")
    columns = {name: [cells[place] for cells in rows.values()] for place, name in enumerate(names)}
    return Table(path, list(rows), {"cost": ["1"] * len(rows)} | columns, delimiter)


def _delimiter(row: str) -> str:
    """The comma of `a b 2,5` is a decimal mark."""
    row = _ATTRIBUTES.sub("", row)
    marks = "\t;|" if re.fullmatch(r"[^\s,]+ +[^\s,]+ +\d+,\d+", row) else "\t;|,"
    return next((mark for mark in marks if mark in row), " ")


def _is_header(top: int, rows: dict[int, list[str]]) -> bool:
    """Nodes may be called `u` and `v`, or `start` and `end`. A header's words are in no other row."""
    if len(first := rows[top]) > 2:
        return not accepts(any_number, first[2])
    others = {cell for line, cells in rows.items() if line > top for cell in cells}
    return len(first) == 2 and all(map(_column, first)) and others.isdisjoint(first)


def _header(cells: list[str]) -> tuple[str, ...]:
    names = tuple(map(_column, cells))
    if sorted(names) == sorted(_COLUMNS[: len(names)]) and len(names) <= len(_COLUMNS):
        return names
    if {"from", "to"} <= set(names):
        others = (cell for cell, name in zip(cells, names, strict=True) if name not in ("from", "to"))
        raise InputError(f"no one column is the cost; rename one of {', '.join(others)} to cost")
    raise InputError(_NO_EDGE)


def _column(cell: str) -> str:
    return next((name for name in _COLUMNS if names_for(name, [cell.lower()])), "")


def _cells(row: str, delimiter: str) -> list[str]:
    costs = []
    if row.endswith("}") and (attributes := _ATTRIBUTES.search(row)):
        row, values = row[: attributes.start()], dict(_ATTRIBUTE.findall(attributes[1]))
        costs = [values[name] for name in names_for("cost", values)] or [attributes[1] or "1"]
    if '"' in row:
        cells = next(csv.reader([row], delimiter=delimiter, skipinitialspace=True))
    else:
        cells = row.split(delimiter.strip(" ") or None)
    cells = list(map(str.strip, cells))
    return [*cells[: len(_COLUMNS)], *filter(None, cells[len(_COLUMNS) :]), *costs]
