"""Moving AI scenario files: queries on one map, each with its optimal cost to a few digits."""

import os
import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

from experiments.config import Group
from experiments.inputs.formats import Format, Instance
from experiments.inputs.text import filled_lines, parse_each, read_text
from search.domain import Array, Domain
from search.domains.grid import Grid
from search.errors import InputError

_VERSION = re.compile(r"^[ \t]*version[ \t;]+([0-9][^\s;]*)[ \t;]*$", re.IGNORECASE | re.MULTILINE)
_NUMBERS = re.compile(r"(?:[0-9]{1,9} ){7}[0-9]{1,20}(?:[.,][0-9]{0,40})?(?:[eE][+-]?[0-9]{1,2})?")
_FIELDS = "bucket, map, width, height, start x, start y, goal x, goal y, optimal cost"
_DRIFT = 1e-7  # relative: the root of 2 behind a listed cost may have had single precision


class _Query(NamedTuple):
    line: int
    map: str
    size: tuple[int, int]  # width, height
    state: str
    optimal: Decimal


def recognises(head: str) -> bool:
    return _VERSION.search(head) is not None


def implied_keys(path: Path, given: Group) -> Group:
    if "file" in given:
        return {}
    query = next(_queries(path))
    named = Path(*PureWindowsPath(query.map).parts) if "\\" in query.map else Path(query.map)
    above = (folder / named for folder in path.absolute().parents)
    for place in (path.parent / named, path.parent / named.name, named, *above):
        if os.path.isfile(place):
            return {"file": str(place)}
    raise InputError(
        f"{path}, line {query.line}: the map {query.map} is neither at that path nor beside this file; "
        "give it as domain.file"
    )


def read_instances(path: Path, domain: Domain, first: int | None = None) -> list[Instance]:
    """The listed optima are kept only for what they were computed with: 8 moves, and no cell costs."""
    assert isinstance(domain, Grid)
    queries = list(_queries(path))

    def start(query: _Query) -> Array:
        if query.map != queries[0].map:
            raise InputError(f"{query.map} is a second map; give each map a scenario file of its own")
        if query.size != (domain.width, domain.height):
            raise InputError(
                "the query is for a {}x{} map, not {}x{}".format(*query.size, domain.width, domain.height)
            )
        return domain.parse(query.state)

    states = parse_each(path, [query.line for query in queries], queries[:first], start, instances=True)
    ids = map(str, range(len(states)))
    if domain.branching != 8 or domain.costs is not None:
        return list(map(Instance, ids, states))
    listed = [query.optimal for query in queries]
    optima = (  # 0 stands for no value, unless the start is the target
        float(value) if value or (state[:2] == state[2:]).all() else None
        for value, state in zip(listed, states, strict=False)
    )
    return list(map(Instance, ids, states, optima, _tolerances(listed)))


def _queries(path: Path) -> Iterator[_Query]:
    """At least one. Other lines above the version are a title."""
    content, found = read_text(path), False
    version = _VERSION.search(content)
    header = content.count("\n", 0, version.start()) + 1 if version else 0
    if version and version[1] not in ("1", "1.0"):
        raise InputError(f"{path}, line {header}: only version 1 is read, not {version[1]}")
    for line, text in filled_lines(content):
        words = text.replace(";", " ").rsplit(maxsplit=7) or [""]
        front = words[0].split(maxsplit=1)
        if len(front) == 2 and _NUMBERS.fullmatch(" ".join([front[0], *words[1:]])):
            found, size = True, (int(words[1]), int(words[2]))
            yield _Query(line, front[1], size, " ".join(words[3:7]), Decimal(words[7].replace(",", ".")))
        elif line > header or (found and line < header):
            raise InputError(f"{path}, line {line}: a query has the nine fields {_FIELDS}")
    if not found:
        raise InputError(f"{path} holds no instances")


def _tolerances(listed: Sequence[Decimal]) -> list[float]:
    """Half of the last place that the file keeps, whether it rounds to decimals or to significant digits."""
    decimals = max(-int(value.as_tuple().exponent) for value in listed)
    digits = max(len(value.as_tuple().digits) for value in listed)
    places = (10.0 ** max(-decimals, value.adjusted() + 1 - digits) for value in listed)
    halves = (place / 2 if decimals > 0 else 0.0 for place in places)
    return [float(f"{half + _DRIFT * float(value):.3g}") for half, value in zip(halves, listed, strict=True)]


FORMAT = Format(read_instances, implied_keys, recognises)
