"""The two ways to lay out columns: a row for each method, or one name across the top."""

from collections.abc import Hashable, Mapping, Sequence
from itertools import pairwise
from typing import Any

from experiments.reporting.parts import Cell, Table
from experiments.reporting.tables.cells import Filled


def down(columns: Sequence[Filled], groups: Mapping[Any, Any], **more: Any) -> Table:
    """`groups` has the group of each row, in their order."""
    rows = [[each.cells[number] for each in columns] for number in groups]
    starts = frozenset(place for place, (a, b) in enumerate(pairwise(groups.values()), 1) if a != b)
    return Table([each.column for each in columns], rows, starts=starts, **more)


def across(
    names: Sequence[Filled],
    numbers: Sequence[Filled],
    places: Mapping[Any, tuple[Hashable, Hashable]],
    headings: Mapping[Hashable, str],
    **more: Any,
) -> Table:
    """`places` has the row and the column of each method, and `headings` has the columns in their order."""
    method_at = {place: number for number, place in places.items()}
    firsts: dict[Hashable, Any] = {}
    for number, (row, _) in places.items():
        firsts.setdefault(row, number)
    spread = [
        Filled(
            each.column._replace(heading=heading, group=each.column.heading),
            {first: each.cells.get(method_at.get((row, column)), Cell("")) for row, first in firsts.items()},
        )
        for each in numbers
        for column, heading in headings.items()
    ]
    return down([*names, *spread], dict.fromkeys(firsts.values()), **more)
