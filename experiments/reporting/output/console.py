"""A report in the terminal: who is best, and the tables without their intervals."""

import shutil
import textwrap
from collections.abc import Iterable

from experiments.reporting.parts import Cell, Part, Table
from experiments.terminal import say, show_table

_MOST_ROWS, _WIDEST = 40, 110
_KEY = "Here * stands for bold, and the intervals are left out."


def show(parts: Iterable[Part]) -> None:
    width, said = min(shutil.get_terminal_size((_WIDEST, 0)).columns, _WIDEST), set[str]()
    for part in parts:
        say(f"\n{part.title}")
        for finding in part.findings:
            say(textwrap.fill(finding, width))
        tables = [table for table in part.tables if table.suffix in ("-rivals", "")]
        for table in tables:
            _show(table)
        notes = [*tables[-1].notes, *[_KEY] * bool(tables[-1].title)]
        if part.facts.get("commit"):
            notes.append(f"Measured on {part.facts['hardware']}, hstar {part.facts['commit']}.")
        for note in (note for note in notes if note not in said):
            say(textwrap.fill(note, width))
            said.add(note)


def _show(table: Table) -> None:
    def text(cell: Cell, kind: str) -> str:
        return (
            f"{cell.text}, {cell.below}"
            if kind == "remark" and cell.below
            else "*" * cell.is_best + "†" * cell.is_tied + cell.text
        )

    rows = [
        {column.title: text(cell, column.kind) for column, cell in zip(table.columns, row, strict=True)}
        for row in table.rows[:_MOST_ROWS]
    ]
    kinds = [column.kind for column in table.columns]
    if "remark" in kinds:  # the other table has the numbers
        rows = [dict(list(row.items())[: kinds.index("remark") + 1]) for row in rows]
    show_table(rows, text_columns=len(kinds) - kinds.count("number"))
    if len(table.rows) > _MOST_ROWS:
        say(f"The files have {len(table.rows) - _MOST_ROWS:,} more rows.")
