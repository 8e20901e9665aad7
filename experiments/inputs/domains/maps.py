"""Grid maps in the format of the Moving AI benchmarks (Sturtevant, 2012), random ones, and cell costs."""

import csv
import re
from pathlib import Path
from typing import Any, Literal

import numpy as np

from experiments.inputs.tables import decimal_mark, parse_number
from experiments.inputs.text import TITLE_LINES, at_line, filled_lines, is_blank, read_text, require_memory
from experiments.options import convert
from search.domain import Array
from search.domains.grid import GREATEST_COST, LAND, LEAST_COST, WALL, WATER, Grid, require_size
from search.domains.permutations import parse_numbers
from search.errors import InputError

_KINDS = {".": LAND, "G": LAND, "S": LAND, "W": WATER, "@": WALL, "O": WALL, "T": WALL}
_NO_TERRAIN = re.compile(f"[^{''.join(_KINDS)}]")
_PRICED = {"ground": ".G", "G": "G", "S": "S", "W": "W"}  # a key of domain.costs: its letters
_RANDOM_WALLS = 0.25
_BYTES_A_CELL = 24


def make_grid(
    file: Path | None = None,
    moves: Literal[4, 8] = 8,
    costs: dict[str, Any] | Path | None = None,
    goal: str | None = None,
    size: int | None = None,
) -> Grid:
    """The map in `file`, or else a random square of that `size`, which is the same for every seed."""
    if file is not None and size is None:
        letters = read_map(file)
    elif file is None and size is not None:
        _require_room(size, size)
        letters = np.where(np.random.default_rng(0).random((size, size)) < _RANDOM_WALLS, b"@", b".")
    else:
        raise InputError("domain=grid needs either a map, from domain.file or a .scen file, or domain.size")
    kinds = np.zeros(letters.shape, np.uint8)
    for letter, kind in _KINDS.items():
        kinds[letters == letter.encode()] = kind
    prices = read_costs(costs, kinds) if isinstance(costs, Path) else _by_letter(costs, letters)
    return Grid(kinds, int(moves), prices, None if goal is None else parse_numbers(goal))


def read_map(path: Path) -> Array:
    """(height, width) letters, as bytes."""
    lines = list(filled_lines(read_text(path)))
    head = [text.lower().replace(";", " ").split() for _, text in lines[:TITLE_LINES]]
    end = max((i for i, words in enumerate(head) if words == ["map"]), default=0)
    header = {words[0]: " ".join(words[1:]) for words in head[:end] if words}
    if not all(re.fullmatch("[0-9]{1,18}", header.get(key, "")) for key in ("height", "width")):
        raise InputError(f"{path} does not begin with the lines `type octile`, `height H`, `width W`, `map`")
    height, width, rows = int(header["height"]), int(header["width"]), lines[end + 1 :]
    with at_line(path, lines[0][0]):
        if header.get("type", "octile") != "octile":
            raise InputError(f"the type is {header['type']}, and only octile maps are read")
        _require_room(width, height)
    for line, text in rows:
        with at_line(path, line):
            if unknown := _NO_TERRAIN.search(text):
                raise InputError(f"{unknown[0]!r} is not one of the terrain letters {' '.join(_KINDS)}")
            if len(text) != width:
                raise InputError(f"the row has {len(text)} cells, and the header says width {width}")
    if len(rows) != height:
        raise InputError(f"{path} has {len(rows)} rows, and its header says height {height}")
    return np.frombuffer("".join(text for _, text in rows).encode(), "S1").reshape(height, width)


def read_costs(path: Path, kinds: Array) -> Array:
    """A line for each row of the map, with a number for each cell. What stands for a wall is not read."""
    content, costs, (height, width) = read_text(path), np.ones(kinds.shape), kinds.shape
    lines = [(line, text) for line, text in enumerate(content.split("\n"), 1) if text.strip(" ")]
    while len(lines) > height and is_blank(lines[-1][1]):
        lines.pop()
    if len(lines) != height:
        raise InputError(f"{path} has {len(lines)} rows of costs, and the map has {height}")
    delimiter = next((mark for mark in ";\t," if mark in lines[0][1].strip(" ")), " ")
    mark = decimal_mark(content.replace(delimiter, " ").replace('"', " ").split(), delimiter)
    for y, (line, text) in enumerate(lines):
        words = next(csv.reader([text.strip(" ")], delimiter=delimiter, skipinitialspace=True))
        free = np.flatnonzero(kinds[y]).tolist()
        with at_line(path, line):
            if len(words) < width or "".join(words[width:]).strip():
                raise InputError(f"the row has {len(words)} costs, and the map is {width} wide")
            costs[y, free] = [parse_number(words[x].strip(), "a cost", mark) for x in free]
            if not LEAST_COST <= costs[y].min() <= costs[y].max() <= GREATEST_COST:
                raise InputError(
                    f"a cell costs {LEAST_COST:g} to {GREATEST_COST:g}; a wall is made in the map"
                )
    return costs


def _require_room(width: int, height: int) -> None:
    require_size(width, height)
    require_memory(f"a {width}x{height} map", _BYTES_A_CELL * width * height)


def _by_letter(prices: dict[str, Any] | None, letters: Array) -> Array | None:
    if not prices:
        return None
    for key in prices.keys() - _PRICED.keys():
        raise InputError(f"domain.costs has the keys {', '.join(_PRICED)}, not {key!r}")
    costs = np.ones(letters.shape)
    for key in filter(prices.__contains__, _PRICED):
        cells = np.isin(letters, [letter.encode() for letter in _PRICED[key]])
        costs[cells] = convert(f"domain.costs.{key}", prices[key], float)
    return costs
