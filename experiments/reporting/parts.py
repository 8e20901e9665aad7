"""What every format of a report is made from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Any, Literal, NamedTuple

from experiments.reporting.output.figures import Picture


class Cell(NamedTuple):
    text: str
    below: str = ""  # in small type: an interval, or how far it is behind the best
    value: float | None = None  # to sort by
    is_best: bool = False
    is_tied: bool = False  # for the best


class Column(NamedTuple):
    heading: str
    kind: Literal["name", "remark", "number"] = "number"  # names come first. A paper's table has no remarks
    meaning: str = ""
    group: str = ""  # a heading above this and its neighbours

    @property
    def title(self) -> str:
        return f"{self.group}: {self.heading}" if self.group else self.heading


@dataclass(frozen=True)
class Table:
    columns: list[Column]
    rows: list[list[Cell]]
    title: str = ""
    suffix: str = ""  # of its file's name
    notes: Sequence[str] = ()
    starts: frozenset[int] = frozenset()  # the rows that begin a further group
    is_shown: bool = True  # or it is only a file
    is_plain: bool = False  # whether its LaTeX leaves out what is below the numbers

    @classmethod
    def of_texts(cls, rows: Sequence[Mapping[str, str]], names: int, notes: Sequence[str]) -> "Table":
        columns = [Column(heading, "name" if n < names else "number") for n, heading in enumerate(rows[0])]
        return cls(columns, [list(map(Cell, row.values())) for row in rows], notes=notes)

    @property
    def spans(self) -> list[tuple[str, int]]:
        """Each heading above the columns, with the number that it spans. Empty if there is none."""
        runs = [(group, len(list(own))) for group, own in groupby(column.group for column in self.columns)]
        return runs if any(group for group, _ in runs) else []


@dataclass(frozen=True)
class Part:
    title: str
    tables: list[Table]
    findings: Sequence[str] = ()  # who is best, in a sentence each
    facts: dict[str, str] = field(default_factory=dict)  # commit, config, seeds and hardware
    commands: Sequence[str] = ()  # that made its runs
    pictures: Sequence[Picture] = ()
    solutions: dict[str, Any] | None = None  # JSON for the page: the `domain`'s identity, and `samples`

    @property
    def shown(self) -> list[Table]:
        """A note is said once."""
        tables = [table for table in self.tables if table.is_shown]
        said = [
            {note for earlier in tables[:place] for note in earlier.notes} for place in range(len(tables))
        ]
        return [
            replace(table, notes=[note for note in table.notes if note not in before])
            for table, before in zip(tables, said, strict=True)
        ]
