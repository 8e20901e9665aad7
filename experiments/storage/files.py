"""Writing CSV files, keeping altered ones, and naming folders by what they hold."""

import csv
import io
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from search.support.files import checksum, digest, write_bytes

# A spreadsheet runs a cell that starts like this as a formula, unless an apostrophe comes first.
_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_LONGEST_NAME = 100


def write_text(path: Path, text: str) -> None:
    write_bytes(path, text.encode())


def write_csv(path: Path, rows: Sequence[Mapping[Any, Any]]) -> None:
    write_text(path, csv_text(rows))


def csv_text(rows: Sequence[Mapping[Any, Any]]) -> str:
    """The columns are the first row's keys. None and NaN are empty cells."""
    buffer = io.StringIO()
    writer = csv.writer(buffer, lineterminator="\n")
    writer.writerow(rows[0])
    writer.writerows([cell(row[column]) for column in rows[0]] for row in rows)
    return buffer.getvalue()


def cell(value: Any) -> str:
    if value is None or value != value:
        return ""
    if isinstance(value, str):
        return "'" + value if _FORMULA.match(value) else value
    if isinstance(value, float):  # a whole cost keeps every digit; the last digits of any other are rounding
        return f"{value:.17g}" if value.is_integer() else f"{value:.15g}"
    return str(value)


def cell_text(text: str) -> str:
    """The text that `cell` was given."""
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def keep_aside(path: Path) -> Path:
    """A copy beside it, of a file that is about to be replaced and is not as hstar wrote it."""
    kept = path.with_name(f"damaged-{checksum(path)[:8]}{path.suffix}")
    write_bytes(kept, path.read_bytes())
    return kept


def folder_name(text: str) -> str:
    """`text` if it is safe as the name of a folder; else a likeness of it that no other text shares."""
    safe = re.sub(r"[^\w.=+-]+", "_", text)
    return (
        safe if safe == text and len(safe) <= _LONGEST_NAME else f"{safe[:_LONGEST_NAME]}-{digest(text)[:8]}"
    )
