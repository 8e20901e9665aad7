"""Moving AI scenario files: queries on one map, each with its optimal cost to a few digits."""

import re
from collections.abc import Sequence
from decimal import Decimal
from pathlib import Path, PureWindowsPath

from experiments.config import Group
from experiments.inputs.formats import Instance
from experiments.inputs.instances import read_instances as read_states
from experiments.inputs.text import at_line, filled_lines
from search.domain import Domain
from search.domains.grid import Grid
from search.errors import InputError

_VERSION = re.compile(r"version\s+(\S+)", re.IGNORECASE)
_QUERY = re.compile(
    r"\d+\s+(?P<map>\S.*?)\s+(?P<width>\d{1,9})\s+(?P<height>\d{1,9})(?P<state>(?:\s+\d+){4})"
    r"\s+(?P<optimal>\d{1,20}(?:\.\d*)?(?:[eE][+-]?\d\d?)?)"
)
_FIELDS = "bucket, map, width, height, start x, start y, goal x, goal y, optimal cost"
_DRIFT = 1e-7  # relative: the root of 2 behind a listed cost may have had single precision
Queries = list[tuple[int, re.Match[str]]]  # with their lines


def implied_keys(path: Path, given: Group) -> Group:
    if "file" in given or not _is_scenario(path):
        return {}
    line, query = _queries(path)[0]
    named = Path(*PureWindowsPath(query["map"]).parts) if "\\" in query["map"] else Path(query["map"])
    above = (folder / named for folder in path.absolute().parents)
    for place in (path.parent / named, path.parent / named.name, named, *above):
        if place.is_file():
            return {"file": str(place)}
    raise InputError(
        f"{path}, line {line}: the map {query['map']} is neither at that path nor beside this file; "
        "give it as domain.file"
    )


def read_instances(path: Path, domain: Domain) -> list[Instance]:
    """The listed optima are kept only for what they were computed with: 8 moves, and no cell costs."""
    assert isinstance(domain, Grid)
    if not _is_scenario(path):
        return read_states(path, domain)
    queries, items = _queries(path), list[Instance]()
    listed = [Decimal(query["optimal"]) for _, query in queries]
    for (line, query), optimal, tolerance in zip(queries, listed, _tolerances(listed), strict=True):
        with at_line(path, line):
            if query["map"] != queries[0][1]["map"]:
                raise InputError(f"{query['map']} is a second map; give each map a scenario file of its own")
            if (int(query["width"]), int(query["height"])) != (domain.width, domain.height):
                size = f"{query['width']}x{query['height']}"
                raise InputError(f"the query is for a {size} map, not {domain.width}x{domain.height}")
            item = Instance(str(len(items)), domain.parse(query["state"]))
        if domain.branching == 8 and domain.costs is None:
            known = optimal or (item.state[:2] == item.state[2:]).all()  # elsewhere 0 stands for no value
            item = item._replace(optimal=float(optimal) if known else None, tolerance=tolerance)
        items.append(item)
    return items


def _is_scenario(path: Path) -> bool:
    return path.suffix.lower() == ".scen" or any(_VERSION.match(text) for _, text in filled_lines(path)[:1])


def _queries(path: Path) -> Queries:
    queries: Queries = []
    for line, text in filled_lines(path):
        if not queries and (version := _VERSION.fullmatch(text)):
            if version[1] not in ("1", "1.0"):
                raise InputError(f"{path}, line {line}: only version 1 is read, not {version[1]}")
        elif query := _QUERY.fullmatch(text):
            queries.append((line, query))
        else:
            raise InputError(f"{path}, line {line}: a query has the nine fields {_FIELDS}")
    if not queries:
        raise InputError(f"{path} holds no instances")
    return queries


def _tolerances(listed: Sequence[Decimal]) -> list[float]:
    """Half of the last place that the file keeps, whether it rounds to decimals or to significant digits."""
    decimals = max(-int(value.as_tuple().exponent) for value in listed)
    digits = max(len(value.as_tuple().digits) for value in listed)
    places = (10.0 ** max(-decimals, value.adjusted() + 1 - digits) for value in listed)
    halves = (place / 2 if decimals > 0 else 0.0 for place in places)
    return [float(f"{half + _DRIFT * float(value):.3g}") for half, value in zip(halves, listed, strict=True)]
