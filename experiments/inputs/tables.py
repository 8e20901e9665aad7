"""Tables, and the numbers in them, as people and spreadsheets save them."""

import csv
import io
import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from experiments.inputs.text import DELIMITERS, TITLE_LINES, is_blank, parse_each, read_text
from experiments.storage.files import cell_text
from search.errors import InputError

T = TypeVar("T")
_GROUPED = re.compile(r"([+-]?[1-9]\d{0,2})([,.])(\d{3})")  # the mark may be decimal, or part thousands
_NO_VALUE = ("", "na", "n/a", "#n/a", "nan")  # as R, spreadsheets and numpy write it
# What other programs call a column.
SYNONYMS = {
    "state": "(start|initial|init)(state|node|board|cell)?|scramble|board|source|from|origin",
    "goal": "(goal|target|end|final|finish|destination|dest|dst|to)s?(state|node|board|cell)?",
    "from": "(from|source|src|start|origin|tail)(node|vertex)?(id)?|u|(node|vertex)(1|a)",
    "to": "(to|target|dst|dest|destination|end|head)(node|vertex)?(id)?|v|(node|vertex)(2|b)",
    "cost": "(edge)?(costs?|weights?|length|distance|dist)|w",
    "node": "(node|vertex)(id|name)?|id|name",
    "h": "heuristic|estimate|hvalue|hn",
}


class Header(NamedTuple):
    above: int  # lines
    delimiter: str
    columns: Mapping[str, str]  # that it was found by: the file's name for each, and ours


@dataclass(frozen=True)
class Table:
    path: Path
    lines: list[int]  # on which each row ends
    columns: dict[str, list[str]]
    delimiter: str = ","

    def head(self, count: int | None) -> "Table":
        columns = {name: cells[:count] for name, cells in self.columns.items()}
        return replace(self, lines=self.lines[:count], columns=columns)

    def parsed(self, column: str, parse: Callable[[str], T]) -> list[T]:
        """A column that the file lacks has empty cells."""
        return parse_each(self.path, self.lines, self.columns.get(column, [""] * len(self.lines)), parse)

    def numbers(
        self, column: str, *, signed: bool = False, optional: bool = False, like: Sequence[str] = ()
    ) -> list[Any]:
        """If `optional`, a cell with no value is None. The columns `like` it share its decimal mark."""
        cells = {cell for name in (column, *like) for cell in self.columns.get(name, ())}
        mark = decimal_mark(cells, self.delimiter)

        @cache
        def number(text: str) -> float | None:
            return (
                None if optional and text.lower() in _NO_VALUE else parse_number(text, column, mark, signed)
            )

        return self.parsed(column, number)

    def require(self, holds: Iterable[Any], message: Callable[[int], str]) -> None:
        """Refuses the first row for which `holds` is false."""
        if (row := next((row for row, held in enumerate(holds) if not held), None)) is not None:
            raise InputError(f"{self.path}, line {self.lines[row]}: {message(row)}")


def find_header(text: str, columns: Sequence[str]) -> Header | None:
    """The first line that names all `columns`, in any case. One word after # is a comment.

    Failing that, several columns may go by their SYNONYMS. One word alone could be a state.
    """
    lines = list(islice(io.StringIO(text), TITLE_LINES))
    for by_synonym in (False, True)[: len(columns)]:
        for above, line in enumerate(lines):
            for delimiter in sorted(DELIMITERS, key=line.count, reverse=True):
                if line.lstrip().startswith("#") and delimiter not in line:
                    continue
                names = [_name(cell.strip().strip('"')) for cell in line.split(delimiter)]
                found = [names_for(column, names, by_synonym) for column in columns]
                if all(len(each) == 1 for each in found):
                    return Header(
                        above, delimiter, {each[0]: c for each, c in zip(found, columns, strict=True)}
                    )
    return None


def names_for(column: str, names: Iterable[str], by_synonym: bool = True) -> list[str]:
    """Its own name if that is among them, and otherwise its synonyms that are."""
    if column in (names := list(names)):
        return [column]
    return matching(names, SYNONYMS[column]) if by_synonym and column in SYNONYMS else []


def matching(names: Iterable[str], pattern: str) -> list[str]:
    return [name for name in names if re.fullmatch(pattern, re.sub(r"[\W_]", "", name))]


def read_table(path: Path, columns: Sequence[str]) -> Table:
    """The last of `columns` holds numbers."""
    header = find_header(text := read_text(path), columns)
    if header is None:
        raise InputError(f"{path} has no header with the columns {', '.join(columns)}")
    return parse_table(path, text, header, any_number)


def any_number(text: str) -> float:
    return float(text.replace(",", "."))


def parse_table(path: Path, text: str, header: Header, parse: Callable[[str], Any]) -> Table:
    """A line above the header is no title, but a stray row, if `parse` accepts its last sought cell."""
    file, delimiter = io.StringIO(text), header.delimiter
    titles = list(islice(file, header.above))
    reader = csv.reader(file, delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        names = [header.columns.get(name, name) for name in map(_name, next(reader))]
        sought = list(header.columns.values())
        if len(set(filter(None, names))) < len(names) - names.count(""):
            twice = next(name for name in names if name and names.count(name) > 1)
            raise InputError(f"the column {twice} appears twice")
        if not set(sought) <= set(names):
            raise InputError("the quotes in the header do not pair up")
        width, lines, flat = len(names), [], list[str]()
        for cells in reader:
            if len(cells) == width and cells[0].isalnum():  # most rows need none of the care below
                lines.append(header.above + reader.line_num)
                flat += cells
                continue
            cells = [delimiter.join(cells)] if width == 1 else cells  # a state typed with commas
            if len(cells) > width and "".join(cells[width:]).strip():
                raise InputError(
                    f"{len(cells)} cells under {width} columns; quote a cell that holds {delimiter!r}"
                )
            if not is_blank("".join(cells)):
                lines.append(header.above + reader.line_num)
                flat += cells[:width] + [""] * (width - len(cells))
    except (csv.Error, InputError) as error:
        raise InputError(f"{path}, line {header.above + reader.line_num}: {error}") from error
    for line, cells in enumerate((next(csv.reader([title], delimiter=delimiter), []) for title in titles), 1):
        cells = [delimiter.join(cells)] if width == 1 else cells
        if (
            len(cells) >= width
            and not cells[0].startswith("#")
            and accepts(parse, cells[names.index(sought[-1])].strip())
        ):
            raise InputError(
                f"{path}, line {line}: this row lies above the header; move it, or lead it with #"
            )
    flat = list(map(cell_text, map(str.strip, flat)) if "'" in text else map(str.strip, flat))
    columns = {name: flat[i::width] for i, name in enumerate(names)}
    return Table(path, lines, columns, delimiter)


def accepts(parse: Callable[[str], Any], text: str) -> bool:
    with suppress(ValueError):
        parse(text)
        return True
    return False


def decimal_mark(cells: Iterable[str], delimiter: str) -> str:
    """The one that the cells show, as `4,5` does and `4,500` does not; or "" if it is in doubt.

    Spreadsheets write semicolons where the comma is decimal, so there a point is not taken on trust.
    """
    shown = {mark for cell in cells for mark in ",." if mark in cell and not _GROUPED.fullmatch(cell)}
    return shown.pop() if len(shown) == 1 else "" if shown or delimiter == ";" else "."


def parse_number(text: str, what: str, mark: str = ".", signed: bool = False) -> float:
    """Finite if it is `signed`, and otherwise from 0 to infinity."""
    if (match := _GROUPED.fullmatch(text)) and match[2] != mark:
        whole, _, rest = match.groups()
        raise InputError(f"{what} {text} is ambiguous; write {whole}{rest} or {whole}.{rest}0")
    try:
        number = float(text.replace(",", "."))
    except ValueError:
        number = math.nan
    if not (math.isfinite(number) if signed else number >= 0):
        raise InputError(f"{what} must be a number{' from 0 up' * (not signed)}, not {text[:40]!r}")
    return number


def _name(cell: str) -> str:
    """numpy.savetxt leads a header with #."""
    return cell.strip().lstrip("# ").lower()
