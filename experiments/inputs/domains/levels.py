"""Files of Sokoban levels, in XSB text or in XML, and the domain that they are for."""

import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import groupby, pairwise
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

import numpy as np

from experiments.config import Group
from experiments.inputs.formats import Format, Instance
from experiments.inputs.text import has_suffix, how_to_go_on, opened, parsed_once
from search.domain import Array, Domain
from search.domains.sokoban import USUAL_SIDE, Sokoban
from search.domains.sokoban.xsb import (
    FLOORS,
    SYMBOLS,
    LevelError,
    encode,
    require_pieces,
    size_of,
    split_rows,
)
from search.errors import InputError

TRAINING_SET = "boxoban-train"
_ONE_LINE = re.compile(r"(?:(\d+)[,;:.)]?\s)?([\d( _-]*#[#@+$*. _()\d-]*\|.*)")  # perhaps led by its id
_RUNS = re.compile(r"(?=.*#)(?:[#@+$*. _)-]|\d*\(|[1-9]\d?[#@+$*._-])+")  # a row with run lengths
_LIKE_A_LEVEL = re.compile(r"^(?=.*[@+$*]).*#\|")  # one line of rows, that has a piece
_FIELD, _TITLE = re.compile(r"[A-Za-z]+ *:"), re.compile(r"title *: *(.+)", re.IGNORECASE)
_NUMBER = re.compile(r"(?:level|maze|no\.?)? *#?[0-9]{1,9}\.?", re.IGNORECASE)


class Level(NamedTuple):
    title: str
    rows: list[str]
    lines: Sequence[int]  # of each row in a text file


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


def recognises(head: str) -> bool:
    """By a player between walls, which no comment in a list of states has."""
    rows = (line for line in head.split("\n") if _is_row(line) or _ONE_LINE.fullmatch(line))
    return any(re.search("#.*[@+].*#", row) for row in rows)


def implied_keys(path: Path, given: Group) -> Group:
    sizes = []
    for level in read_levels(path):
        with suppress(LevelError):  # reading that level will say so, if the run gets to it
            require_pieces(level.rows)
            sizes.append(size_of(level.rows))
    return _board(sizes)


def typed_keys(states: Sequence[str]) -> Group:
    with suppress(LevelError):  # parsing will say so
        return _board([size_of(split_rows(state)) for state in states])
    return {}


def read_instances(path: Path, domain: Domain, first: int | None = None) -> list[Instance]:
    items, levels = list[Instance](), read_levels(path)
    for level in levels[:first]:
        try:
            state = encode(level.rows, domain.identity["rows"], domain.identity["cols"])
        except LevelError as error:
            line = f", line {level.lines[error.row]}" if level.lines else ""
            advice = how_to_go_on(len(items), len(levels))
            raise InputError(f"{path}{line}, level {level.title!r}: {error}{advice}") from None
        items.append(Instance(level.title, state))
    return items


def read_levels(path: Path) -> list[Level]:
    levels = _read_xml(path) if has_suffix(path, (".slc", ".xml")) else _read_text(path)
    if not levels:
        raise InputError(f"{path} holds no Sokoban level")
    return levels


def _read_xml(path: Path) -> list[Level]:
    """Each `Level` has an `Id`, and an `L` for each row."""
    with opened(path) as file:
        try:
            found = ElementTree.parse(file.buffer).findall(".//{*}Level")
        except (ElementTree.ParseError, ValueError, LookupError) as error:
            raise InputError(f"{path} cannot be read as XML: {error}") from error
    titles = [level.get("Id", "").strip() for level in found]
    if len(set(filter(None, titles))) < len(found):
        titles = list(map(str, range(len(found))))
    texts = ("\n".join(row.text or "" for row in level.findall("{*}L")) for level in found)
    return [Level(title, _rows(path, text), ()) for title, text in zip(titles, texts, strict=True)]


@parsed_once
def _read_text(path: Path, text: str) -> list[Level]:
    """Unless every level has a title of its own, they are numbered from 0."""
    lines = [line.rstrip() for line in text.split("\n")]
    boards: list[tuple[list[str], list[int]]] = []
    notes: list[list[str]] = [[]]  # the other lines: before each level, and after the last
    for is_board, group in groupby(enumerate(lines, 1), lambda pair: _is_row(pair[1])):
        numbers, rows = map(list, zip(*group, strict=True))
        if is_board and any("#" in row for row in rows):
            boards.append((_rows(path, "\n".join(rows)), numbers))
            notes.append([])
            continue
        for number, line in zip(numbers, rows, strict=True):
            match = _ONE_LINE.fullmatch(line)
            if not match and not line.startswith(";") and _LIKE_A_LEVEL.search(line):
                raise InputError(
                    f"{path}, line {number}: this looks like a level, but text beside a row is not read; "
                    "if it is a note, lead it with ;"
                )
            notes[-1].append(match[1] or "" if match else line.strip(";#' \t"))
            if match:
                boards.append((cells := _rows(path, match[2]), [number] * len(cells)))
                notes.append([])
    return [Level(title, *board) for title, board in zip(_titles(notes), boards, strict=True)]


def _rows(path: Path, text: str) -> list[str]:
    try:
        return split_rows(text)
    except LevelError as error:
        raise InputError(f"{path}, the level {text[:20]!r}: {error}") from None


def _is_row(line: str) -> bool:
    """A line between two walls counts even with a stray symbol, so that it is reported and not skipped."""
    core = line.strip(FLOORS + "\t")
    walled = core.startswith("#") and core.endswith("#") and not re.search(r"\||[^\W_]{2}", core)
    return walled or bool(core and (not core.strip(SYMBOLS) or _RUNS.fullmatch(core)))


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


FORMAT = Format(read_instances, implied_keys, recognises, is_usual=True, typed_keys=typed_keys)
