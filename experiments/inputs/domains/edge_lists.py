"""Lists of edges: a table under a header, or the bare columns that networkx and SNAP write."""

import csv
import re
from pathlib import Path

from experiments.inputs.tables import Table, accepts, any_number, find_header, names_for, parse_table
from experiments.inputs.text import DELIMITERS, filled_lines, read_text
from search.errors import InputError

_COLUMNS = ("from", "to", "cost")
_ATTRIBUTES = re.compile(r"\{(.*)\}$")  # networkx writes an edge's as a dict
_ATTRIBUTE = re.compile(r"""['"](\w+)['"]: *([^,]*)""")
_FORMS = "a list of edges has the columns from, to and cost, under those names or with no header"


def read_edges(path: Path) -> Table:
    """With the columns `from`, `to` and `cost`. In a file of just two columns, each edge costs 1."""
    text = read_text(path)
    if header := find_header(text, _COLUMNS):
        return parse_table(path, text, header, any_number)
    if not (header := find_header(text, _COLUMNS[:2])):
        return _bare(path, text)
    table = parse_table(path, text, header, any_number)
    if others := sorted(table.columns.keys() - {"", *_COLUMNS}):
        raise InputError(
            f"{path} has no header with one column for the cost; rename one of {', '.join(others)}"
        )
    table.columns["cost"] = ["1"] * len(table.lines)
    return table


def _bare(path: Path, text: str) -> Table:
    """The first row decides how cells are parted, and how many there are."""
    lines = {line: row for line, row in filled_lines(text) if not row.startswith("#")}
    first = _ATTRIBUTES.sub("", next(iter(lines.values()), ""))
    marks = [
        mark
        for mark in "\t;|,"
        if mark in first and (mark != "," or len(first.split()) != 3 or ", " in first)
    ]
    delimiter = next(iter(marks), " ")
    rows = {line: _cells(row, delimiter) for line, row in lines.items()}
    names, top = _COLUMNS[: max(len(rows[min(rows)]), 2)] if rows else _COLUMNS, min(rows, default=0)
    if rows and sorted(found := _named(rows[top])) == sorted(names):
        names = found
        del rows[top]
    for line, cells in rows.items():
        is_edge = len(cells) == len(names) and (
            "cost" not in names or line > top or accepts(any_number, cells[2])
        )
        if not is_edge:
            raise InputError(f"{path}, line {line}: this is no edge, and the file has no header; {_FORMS}")
    columns = {name: [cells[place] for cells in rows.values()] for place, name in enumerate(names)}
    return Table(path, list(rows), {"cost": ["1"] * len(rows)} | columns, delimiter)


def _named(cells: list[str]) -> tuple[str, ...]:
    """The columns that they name, as in a header whose words only spaces part."""
    return tuple(name for cell in cells for name in _COLUMNS if names_for(name, [cell.lower()]))


def _cells(row: str, delimiter: str) -> list[str]:
    costs = []
    if attributes := _ATTRIBUTES.search(row):
        row, values = row[: attributes.start()], dict(_ATTRIBUTE.findall(attributes[1]))
        costs = [values[name] for name in names_for("cost", values)] or ["?" if values else "1"]
    row = row.strip(DELIMITERS + " ")
    cells = (
        row.split()
        if delimiter == " " and '"' not in row
        else next(csv.reader([row], delimiter=delimiter, skipinitialspace=True))
    )
    return [*map(str.strip, cells), *costs]
