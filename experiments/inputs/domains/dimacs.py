"""Road networks in the formats of the 9th DIMACS challenge: arcs in .gr files, and places in .co files.

numpy reads the lines in bulk. Only when something is wrong are they gone through again, to name the line.
"""

import re
import warnings
from collections.abc import Iterator
from contextlib import suppress
from itertools import dropwhile, islice
from pathlib import Path
from typing import IO, NoReturn

import numpy as np

from experiments.inputs.text import TITLE_LINES, at_line, opened, require_memory
from search.domain import Array
from search.domains.graph import NumberedGraph, require_nodes
from search.errors import InputError

_ARC = np.dtype([("kind", "S2"), ("tail", np.int64), ("head", np.int64), ("cost", np.float64)])
_PLACE = np.dtype([("kind", "S2"), ("node", np.int64), ("x", np.float64), ("y", np.float64)])
_FIELDS = re.compile(r"p[\s;,]|\w\W+[0-9]+\W+-?[0-9]", re.IGNORECASE)  # the start of a line that is no title
_EXACT = 2**53  # whole numbers from here up would be rounded


def graph_bytes(nodes: int, arcs: int) -> int:
    """About the peak of building a graph, with its coordinates."""
    return 80 * nodes + 100 * arcs


def coordinates_beside(path: Path) -> Path | None:
    stem = path.name[: path.name.lower().rindex(".gr")]
    return next(filter(Path.is_file, (path.with_name(stem + end) for end in (".co", ".co.gz"))), None)


def read_arcs(path: Path, goal: str) -> NumberedGraph:
    (nodes, _), arcs = _read(path, "p sp NODES ARCS", "a", _ARC)
    tails, heads, costs = arcs["tail"], arcs["head"], arcs["cost"]
    outside = (np.minimum(tails, heads) < 1) | (np.maximum(tails, heads) > nodes)
    _refuse_first(path, outside, f"the nodes are 1 to {nodes}")
    _refuse_first(path, ~((costs >= 0) & (costs < _EXACT)), "a cost is from 0 up, and below 2^53")
    return NumberedGraph(nodes, tails - 1, heads - 1, costs, goal)


def read_places(path: Path, nodes: int) -> Array:
    _, rows = _read(path, "p aux sp co NODES", "v", _PLACE)
    if len(rows) != nodes:
        raise InputError(f"{path} has {len(rows):,} nodes, and the graph has {nodes:,}")
    numbers, places = rows["node"] - 1, np.stack([rows["x"], rows["y"]], axis=1)
    _refuse_first(path, (numbers < 0) | (numbers >= nodes), f"the nodes are 1 to {nodes}")
    _refuse_first(path, np.bincount(numbers)[numbers] > 1, "this node has a second line")
    _refuse_first(path, ~(abs(places).max(axis=1) < _EXACT), "a coordinate is between -2^53 and 2^53")
    return places[np.argsort(numbers)]


def _read(path: Path, problem: str, kind: str, fields: np.dtype[np.void]) -> tuple[list[int], Array]:
    """The numbers of the problem line, and a record for each later line. The last number counts those."""
    with opened(path, "replace") as file:
        line, text = next(_content(file), (1, ""))
        with at_line(path, line):
            match = re.fullmatch(re.sub("[A-Z]+", "([0-9]{1,18})", problem), " ".join(text.lower().split()))
            if not match:
                raise InputError(f"the first line that is no comment must be `{problem}`")
            sizes = list(map(int, match.groups()))
            require_nodes(sizes[0])
            require_memory("this graph", graph_bytes(sizes[0], sum(sizes[1:])))
        rows = _parse(file, kind, fields)
    if rows is None:
        _refuse_malformed(path, kind, fields)
    if len(rows) != sizes[-1]:
        raise InputError(f"{path} has {len(rows):,} `{kind}` lines, and its line {line} says {sizes[-1]:,}")
    return sizes, rows


def _parse(lines: IO[str] | list[str], kind: str, fields: np.dtype[np.void]) -> Array | None:
    with suppress(ValueError), warnings.catch_warnings(action="ignore"):  # it warns of having read no line
        rows = np.loadtxt(lines, fields, comments="c", ndmin=1)
        return rows if (rows["kind"] == kind.encode()).all() else None
    return None


def _refuse_malformed(path: Path, kind: str, fields: np.dtype[np.void]) -> NoReturn:
    with opened(path, "replace") as file:
        lines = islice(_content(file), 1, None)
        while block := list(islice(lines, 4096)):
            if _parse([text for _, text in block], kind, fields) is None:
                break
    line, text = next((line, text) for line, text in block if _parse([text], kind, fields) is None)
    expected = " ".join([kind, *(fields.names or ())[1:]])
    raise InputError(f"{path}, line {line}: expected `{expected}`, not {text[:40]!r}")


def _refuse_first(path: Path, wrong: Array, rule: str) -> None:
    """`wrong` has a flag for each record."""
    if wrong.any():
        with opened(path, "replace") as file:
            line, text = next(islice(_content(file), int(wrong.argmax()) + 1, None))
        raise InputError(f"{path}, line {line}: {text[:60]!r}: {rule}")


def _content(file: IO[str]) -> Iterator[tuple[int, str]]:
    """Without comments, and without a title above the problem line."""
    lines = ((line, text) for line, text in enumerate(map(str.strip, file), 1) if text[:1] not in ("", "c"))
    return dropwhile(lambda pair: not _FIELDS.match(pair[1]) and pair[0] <= TITLE_LINES, lines)
