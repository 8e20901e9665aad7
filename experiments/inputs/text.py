"""Text files and tables, as people and spreadsheets save them."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from experiments.files import cell_text
from search.errors import InputError

_DELIMITERS = ",;\t|"
_TITLE_LINES = 50  # how far down a header is looked for
Rows = list[tuple[int, dict[str, str]]]  # with the line that each ends on


def read_lines(path: Path) -> list[str]:
    try:
        return io.StringIO(path.read_text(encoding="utf-8-sig")).readlines()
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text; save it as UTF-8") from error
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error


def filled_lines(path: Path) -> list[tuple[int, str]]:
    """Those that are not blank, stripped, each with its number."""
    return [(line, text) for line, text in enumerate(map(str.strip, read_lines(path)), 1) if text]


@contextmanager
def at_line(path: Path, number: int) -> Iterator[None]:
    """Puts the file and line in front of any complaint."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}, line {number}: {error}") from error


def read_table(path: Path, columns: Sequence[str]) -> Rows:
    rows = find_table(path, read_lines(path), columns)
    if rows is None:
        raise InputError(f"{path} has no header with the columns {', '.join(columns)}")
    return rows


def find_table(path: Path, lines: Sequence[str], columns: Sequence[str]) -> Rows | None:
    """The rows below the first line that names all `columns`, in any case. None if no line does."""
    for above, line in enumerate(lines[:_TITLE_LINES]):
        for delimiter in sorted(_DELIMITERS, key=line.count, reverse=True):
            header = [name.strip().strip('"').strip().lower() for name in line.split(delimiter)]
            if set(columns) <= set(header):
                return list(_rows(path, lines, above, delimiter))
    return None


def decimal_mark(rows: Rows, column: str) -> str:
    return "," if any("," in row.get(column, "") for _, row in rows) else "."


def parse_number(text: str, what: str, mark: str = ".") -> float:
    """From 0 up. A comma, or a point where the column's decimal `mark` is a comma, may mark thousands."""
    match = re.fullmatch(r"([1-9]\d{0,2})[,.](\d{3})", text)
    if match and "," in text + mark:
        whole, rest = match.groups()
        raise InputError(f"{what} {text} is ambiguous; write {whole}{rest} or {whole}.{rest}0")
    try:
        number = float(text.replace(",", "."))
    except ValueError:
        number = float("nan")
    if not number >= 0:
        raise InputError(f"{what} must be a number from 0 up, not {text!r}")
    return number


def _rows(
    path: Path, lines: Sequence[str], above: int, delimiter: str
) -> Iterator[tuple[int, dict[str, str]]]:
    reader = csv.reader(lines[above:], delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        header = [name.strip().lower() for name in next(reader)]
        if twice := [name for name in header if name and header.count(name) > 1]:
            raise InputError(f"the column {twice[0]} appears twice")
        for cells in reader:
            cells = [delimiter.join(cells)] if len(header) == 1 else cells  # a state typed with commas
            cells = [cell_text(cell.strip()) for cell in cells]
            if any(cells[len(header) :]):
                raise InputError(
                    f"{len(cells)} cells under {len(header)} columns; quote a cell that holds {delimiter!r}"
                )
            if "".join(cells).strip(_DELIMITERS):
                yield above + reader.line_num, dict(zip(header, cells + [""] * len(header), strict=False))
    except (csv.Error, InputError) as error:
        raise InputError(f"{path}, line {above + reader.line_num}: {error}") from error
