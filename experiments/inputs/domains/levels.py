"""Files of Sokoban levels in XSB text, and the domain that they are for."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import groupby, pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from experiments.config import Group
from experiments.inputs.formats import Format, Instance
from experiments.inputs.text import parsed_once
from search.domain import Array, Domain
from search.domains.sokoban import USUAL_SIDE, Sokoban
from search.domains.sokoban.xsb import FLOORS, SYMBOLS, LevelError, encode, size_of, split_rows
from search.errors import InputError

TRAINING_SET = "boxoban-train"
_ONE_LINE = re.compile(r"(?:(\d+)[,;:.)]?\s)?([ _-]*#[#@+$*. _-]*\|.*)")  # perhaps led by its id
# One line of rows, or a row with run lengths, that has a piece.
_LIKE_A_LEVEL = re.compile(r"^(?=.*[@+$*])(?:.*#\||(?=.*#)[#@+$*. _()|0-9-]+$)")
_FIELD, _TITLE = re.compile(r"[A-Za-z]+ *:"), re.compile(r"title *: *(.+)", re.IGNORECASE)
_NUMBER = re.compile(r"(?:level|maze|no\.?)? *#?[0-9]{1,9}\.?", re.IGNORECASE)


class Level(NamedTuple):
    title: str
    rows: list[str]
    lines: Sequence[int]  # of each row in the file


def sokoban(
    data_dir: Path, rows: int | None = None, cols: int | None = None, levels: Path | None = None
) -> Sokoban:
    """`levels` give the goals and the random states: by default, Boxoban's training levels."""

    def load(domain: Sokoban) -> Array:
        from experiments.inputs.public import read_public  # which imports this module

        if levels is not None:
            return np.stack([item.state for item in read_instances(levels, domain)])
        if (domain.rows, domain.cols) != (USUAL_SIDE, USUAL_SIDE):
            raise InputError(f"no public levels are for {domain.name}; give domain.levels=FILE")
        return np.stack([item.state for item in read_public(TRAINING_SET, domain, data_dir)])

    size = _board([]) if levels is None else implied_keys(levels, {})
    return Sokoban(size["rows"] if rows is None else rows, size["cols"] if cols is None else cols, load)


def implied_keys(path: Path, given: Group) -> Group:
    sizes = []
    for level in read_levels(path):
        with _at_level(path, level):
            sizes.append(size_of(level.rows))
    return _board(sizes)


def typed_keys(states: Sequence[str]) -> Group:
    with suppress(LevelError):  # parsing will say so
        return _board([size_of(split_rows(state)) for state in states])
    return {}


def read_instances(path: Path, domain: Domain) -> list[Instance]:
    items = []
    for level in read_levels(path):
        with _at_level(path, level):
            state = encode(level.rows, domain.identity["rows"], domain.identity["cols"])
        items.append(Instance(level.title, state))
    return items


@parsed_once
def read_levels(path: Path, text: str) -> list[Level]:
    """Unless every level has a title of its own, they are numbered from 0."""
    lines = [line.rstrip() for line in text.split("\n")]
    boards: list[tuple[list[str], list[int]]] = []
    notes: list[list[str]] = [[]]  # the other lines: before each level, and after the last
    for is_board, group in groupby(enumerate(lines, 1), lambda pair: _is_row(pair[1])):
        numbers, rows = map(list, zip(*group, strict=True))
        if is_board and any("#" in row for row in rows):
            boards.append((rows, numbers))
            notes.append([])
            continue
        for number, line in zip(numbers, rows, strict=True):
            match = _ONE_LINE.fullmatch(line)
            if not match and not line.startswith(";") and _LIKE_A_LEVEL.search(line):
                raise InputError(
                    f"{path}, line {number}: this looks like a level, but run lengths and text beside a row "
                    "are not read; if it is a note, lead it with ;"
                )
            notes[-1].append(match[1] or "" if match else line.strip(";#' \t"))
            if match:
                boards.append((cells := split_rows(match[2]), [number] * len(cells)))
                notes.append([])
    if not boards:
        raise InputError(f"{path} holds no Sokoban level")
    return [Level(title, *board) for title, board in zip(_titles(notes), boards, strict=True)]


def _is_row(line: str) -> bool:
    """A line between two walls counts even with a stray symbol, so that it is reported and not skipped."""
    core = line.strip(FLOORS + "\t")
    walled = core.startswith("#") and core.endswith("#") and not re.search(r"\||[^\W_]{2}", core)
    return walled or (bool(core) and not core.strip(SYMBOLS))


def _titles(notes: Sequence[Sequence[str]]) -> list[str]:
    """By the first habit that names every level: `Title:` below or above it, numbers that count up, a line
    above it, a number above it, or a line below it."""
    fields = [[match[1] for line in part if (match := _TITLE.fullmatch(line))] for part in notes]
    plain = [[line for line in part if line and not _FIELD.match(line)] for part in notes]
    numbers = [[line for line in part if _NUMBER.fullmatch(line)] for part in notes]
    counting = [habit for habit in ((numbers[:-1], -1), (numbers[1:], 0)) if _counts_up(*habit)]
    habits = (
        (fields[1:], 0),
        (fields[:-1], -1),
        *counting,
        (plain[:-1], -1),
        (numbers[:-1], -1),
        (plain[1:], 0),
    )
    for parts, place in habits:
        if len({part[place] for part in parts if part}) == len(parts):
            return [part[place] for part in parts]
    return [str(number) for number in range(len(notes) - 1)]


def _counts_up(parts: Sequence[Sequence[str]], place: int) -> bool:
    numbers = [int(re.sub("[^0-9]", "", part[place])) for part in parts if part]
    return all(first + 1 == second for first, second in pairwise(numbers))


def _board(sizes: Sequence[tuple[int, int]]) -> Group:
    """Small levels get the usual board, so that they share its kernels and its model."""
    rows, cols = np.max([(USUAL_SIDE, USUAL_SIDE), *sizes], axis=0).tolist()
    return {"rows": rows, "cols": cols}


@contextmanager
def _at_level(path: Path, level: Level) -> Iterator[None]:
    try:
        yield
    except LevelError as error:
        raise InputError(f"{path}, line {level.lines[error.row]}, level {level.title!r}: {error}") from None


FORMAT = Format(read_instances, implied_keys, typed_keys=typed_keys)
