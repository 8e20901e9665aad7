"""Symmetric travelling salesman problems in the format of TSPLIB (Reinelt, 1991)."""

import math
import re
from collections.abc import Callable, Collection
from pathlib import Path
from typing import NamedTuple

import numpy as np

from experiments.config import Group
from experiments.inputs.formats import Format, Instance
from experiments.inputs.text import at_line, filled_lines, parsed_once
from search.domain import Array, Domain
from search.domains.tsp import PlanarTsp, Tours, Tsp, require_cities
from search.errors import InputError

_DEFAULT_SIZE = 20
# The format's own words need no colon. Other tools add keywords, which are passed over.
_KEYWORD = re.compile(
    r"(NAME|TYPE|COMMENT|DIMENSION|EOF|\w+_(?:TYPE|FORMAT|SECTION)|[A-Z_]\w*(?= *:))\b[\s:]*(.*)",
    re.IGNORECASE,
)
_DATA_KEYS = {"DIMENSION", "EDGE_WEIGHT_TYPE"}
_OTHER_PROBLEMS = ("CAPACITY", "VEHICLES", "SALESMEN", "SCALE")  # keywords that change the tour or its cost
_OTHER_TYPES = {
    "ATSP": "an asymmetric tour",
    "SOP": "a sequential ordering problem",
    "HCP": "a Hamiltonian cycle problem",
    "CVRP": "a vehicle routing problem",
    "TOUR": "a solution, not a problem",
}
_SECTIONS = ("NODE_COORD_SECTION", "EDGE_WEIGHT_SECTION", "DISPLAY_DATA_SECTION")


class _Entry(NamedTuple):
    line: int
    value: str
    rows: list[tuple[int, list[str]]]  # of a section: each line's number and words


def make_tsp(file: Path | None = None, size: int | None = None) -> Tours:
    """The instance in `file`, or else all instances of that `size` in the plane."""
    if file is None:
        return PlanarTsp(_DEFAULT_SIZE if size is None else size)
    tsp = read_tsp(file)
    if size not in (None, tsp.size):
        raise InputError(f"{file} has {tsp.size} cities, and domain.size is {size}")
    return tsp


def recognises(head: str) -> bool:
    return re.search(rf"^[ \t]*({'|'.join(_DATA_KEYS)})\b", head, re.IGNORECASE | re.MULTILINE) is not None


def implied_keys(path: Path, given: Group) -> Group:
    return {"file": str(path)}


def read_instances(path: Path, domain: Domain, first: int | None = None) -> list[Instance]:
    tsp = read_tsp(path)
    if tsp.identity != domain.identity:
        raise InputError(f"{path} is not the instance in domain.file; leave that key out")
    return [Instance(Path(path.name.removesuffix(".gz")).stem, tsp.start)]


@parsed_once
def read_tsp(path: Path, content: str) -> Tsp:
    entries = _entries(path, content)
    if "TYPE" in entries:
        if other := _OTHER_TYPES.get("".join(entries["TYPE"].value.upper().split()[:1])):
            raise InputError(
                f"{path}, line {entries['TYPE'].line}: TYPE {entries['TYPE'].value} is {other}, "
                "and only symmetric tours (TSP) are supported"
            )
        _one_of(path, entries, "TYPE", ["TSP"])
    dimension = _entry(path, entries, "DIMENSION")
    with at_line(path, dimension.line):
        if not re.fullmatch("[0-9]{1,18}", dimension.value):
            raise InputError(f"DIMENSION is a whole number, not {dimension.value!r}")
        require_cities(size := int(dimension.value))
    metric = _one_of(path, entries, "EDGE_WEIGHT_TYPE", [*_METRICS, "EXPLICIT"])
    for key, entry in entries.items():
        if (key.endswith("_SECTION") and key not in _SECTIONS) or (
            key in _OTHER_PROBLEMS and entry.value != "1"
        ):
            raise InputError(f"{path}, line {entry.line}: {key} is not supported")
    if metric == "EXPLICIT":
        layout = _one_of(path, entries, "EDGE_WEIGHT_FORMAT", _LAYOUTS)
        section = _entry(path, entries, "EDGE_WEIGHT_SECTION")
        matrix = _explicit(path, section, layout, size)
    else:
        section = _entry(path, entries, "NODE_COORD_SECTION")
        with np.errstate(all="ignore"):  # what overflows is refused as a distance
            matrix = _METRICS[metric](places := _places(path, section, size))
        _require_scale(path, metric, places, matrix)
    with at_line(path, section.line):
        return Tsp(matrix)


def _entries(path: Path, content: str) -> dict[str, _Entry]:
    """Other words above the first keyword that matters are a title."""
    entries: dict[str, _Entry] = {}
    key = ""
    for line, text in filled_lines(content.replace(";", " ")):
        if keyword := _KEYWORD.fullmatch(text):
            key, text = keyword[1].upper(), keyword[2]
            if key == "EOF":
                break
            if key in entries and key != "COMMENT":
                raise InputError(f"{path}, line {line}: {key} appears twice")
            entries[key] = _Entry(line, text, [])
        if key.endswith("_SECTION"):
            entries[key].rows.extend([(line, text.split())] if text else [])
        elif not keyword and (text[0].isdigit() or entries.keys() & _DATA_KEYS):
            raise InputError(f"{path}, line {line}: expected KEYWORD: value, not {text[:30]!r}")
    return entries


def _entry(path: Path, entries: dict[str, _Entry], key: str) -> _Entry:
    if key not in entries:
        raise InputError(f"{path} has no {key}")
    return entries[key]


def _one_of(path: Path, entries: dict[str, _Entry], key: str, known: Collection[str]) -> str:
    """The entry's first word: some files put a remark after it."""
    line, value, _ = _entry(path, entries, key)
    word = "".join(value.upper().split()[:1])
    if word not in known:
        raise InputError(f"{path}, line {line}: {key} {word} is not supported, only {', '.join(known)}")
    return word


def _numbers(path: Path, line: int, words: list[str]) -> list[float]:
    try:
        if all(map(math.isfinite, numbers := list(map(float, words)))):
            return numbers
    except ValueError:
        pass
    raise InputError(f"{path}, line {line}: expected numbers, not {' '.join(words)[:40]!r}")


def _places(path: Path, section: _Entry, size: int) -> Array:
    places = np.full((size, 2), np.nan)
    for line, words in section.rows:
        city, *place = _numbers(path, line, words)
        if len(place) != 2 or city not in range(1, size + 1) or not np.isnan(places[int(city) - 1, 0]):
            raise InputError(f"{path}, line {line}: expected a new city from 1 to {size}, its x and its y")
        places[int(city) - 1] = place
    if len(section.rows) != size:
        raise InputError(f"{path} lists {len(section.rows)} cities, and its DIMENSION is {size}")
    return places


def _require_scale(path: Path, metric: str, places: Array, matrix: Array) -> None:
    """A tour joins near cities, so it is their distances that must outlast the rounding."""
    apart = (places[:, None] != places).any(axis=2)
    if (places % 1).any() and ((matrix <= 1) & apart).any(axis=1).mean() > 0.5:
        raise InputError(
            f"{path}: {metric} rounds distances to whole numbers, which leaves most cities 0 or 1 from their "
            "nearest; scale the coordinates up, as by 1,000,000 for a unit square"
        )


def _explicit(path: Path, section: _Entry, layout: str, size: int) -> Array:
    weights = [weight for row in section.rows for weight in _numbers(path, *row)]
    listed, matrix = _LAYOUTS[layout](*np.indices((size, size))), np.zeros((size, size))
    if len(weights) != listed.sum():
        raise InputError(
            f"{path} has {len(weights)} weights, and {layout} of {size} cities has {listed.sum()}"
        )
    matrix[listed] = weights
    return np.where(listed, matrix, matrix.T)


def _squares(places: Array) -> Array:
    return np.square(places[:, None] - places).sum(axis=2)


def _geographical(places: Array) -> Array:
    """Kilometres, from latitude and longitude as degrees.minutes. The published optima need this short pi."""
    minutes, degrees = np.modf(places)
    latitude, longitude = (3.141592 * (degrees + 5 * minutes / 3) / 180).T
    across = np.cos(longitude[:, None] - longitude)
    apart, together = np.cos(latitude[:, None] - latitude), np.cos(latitude[:, None] + latitude)
    cosine = np.clip(((1 + across) * apart - (1 - across) * together) / 2, -1, 1)
    return np.floor(6378.388 * np.arccos(cosine) + 1)


_METRICS: dict[str, Callable[[Array], Array]] = {
    "EUC_2D": lambda places: np.floor(np.sqrt(_squares(places)) + 0.5),
    "CEIL_2D": lambda places: np.ceil(np.sqrt(_squares(places))),
    "ATT": lambda places: np.ceil(np.sqrt(_squares(places) / 10)),
    "GEO": _geographical,
}
# (row, column) -> whether it is listed, row by row. A triangle's columns are the rows of the other triangle.
_LAYOUTS: dict[str, Callable[[Array, Array], Array]] = {
    "FULL_MATRIX": lambda row, column: row >= 0,
    **dict.fromkeys(("UPPER_ROW", "LOWER_COL"), np.less),
    **dict.fromkeys(("LOWER_ROW", "UPPER_COL"), np.greater),
    **dict.fromkeys(("UPPER_DIAG_ROW", "LOWER_DIAG_COL"), np.less_equal),
    **dict.fromkeys(("LOWER_DIAG_ROW", "UPPER_DIAG_COL"), np.greater_equal),
}
FORMAT = Format(read_instances, implied_keys, recognises, instances_key="file")
