"""Graphs and their heuristics, from CSV files. A node's name is text: `NA` and `007` stay as they are."""

import math
import re
from pathlib import Path

import numpy as np

from experiments.inputs import dimacs
from experiments.inputs.text import at_line, decimal_mark, parse_number, read_table
from heuristics.node_values import node_values
from search.domain import Array, Domain
from search.domains.graph import Graph, NumberedGraph
from search.errors import InputError
from search.heuristic import Heuristic

_LARGEST_LATTICE = 4096


def make_graph(
    file: Path | None = None,
    goal: str | None = None,
    coordinates: Path | None = None,
    size: int | None = None,
) -> Graph:
    """The graph in a CSV or DIMACS `file`, or else random roads between `size` x `size` junctions."""
    if size is not None:
        if file or coordinates:
            raise InputError(
                "domain.size makes a random graph, so it takes no domain.file or domain.coordinates"
            )
        return random_roads(size, goal or "1")
    if file is None or goal is None:
        raise InputError(f"domain=graph needs domain.{'goal' if file else 'file'}")
    if dimacs.has_suffix(file, ".gr"):
        graph: Graph = dimacs.read_arcs(file, goal)
        coordinates = coordinates or dimacs.coordinates_beside(file)
    else:
        graph = read_graph(file, goal)
    return graph if coordinates is None else graph.located(read_coordinates(graph, coordinates))


def random_roads(size: int, goal: str) -> Graph:
    """A shaken lattice of two-way roads, each up to half as long again as the straight line."""
    if not 2 <= size <= _LARGEST_LATTICE:
        raise InputError(f"domain.size is from 2 to {_LARGEST_LATTICE}, not {size}")
    rng, nodes = np.random.default_rng(0), np.arange(size * size).reshape(size, size)
    places = 100 * np.stack(np.divmod(nodes.ravel(), size), axis=1) + rng.integers(80, size=(nodes.size, 2))
    ends = np.array([np.append(nodes[:-1], nodes[:, :-1]), np.append(nodes[1:], nodes[:, 1:])])
    costs = np.ceil(np.hypot(*(places[ends[0]] - places[ends[1]]).T) * rng.uniform(1, 1.5, ends.shape[1]))
    return NumberedGraph(nodes.size, ends.ravel(), ends[::-1].ravel(), np.tile(costs, 2), goal).located(
        places
    )


def read_coordinates(graph: Graph, path: Path) -> Array:
    """(nodes, 2). A row for a node that no edge has is refused, as it is likely a misspelling."""
    if dimacs.has_suffix(path, ".co"):
        if not isinstance(graph, NumberedGraph):
            raise InputError(f"{path} is for a .gr file; a CSV graph takes a CSV file of node, x and y")
        return dimacs.read_places(path, graph.values)
    places, rows = np.full((graph.values, 2), np.nan), read_table(path, ("node", "x", "y"))
    marks = {axis: decimal_mark(rows, axis) for axis in "xy"}
    for line, row in rows:
        with at_line(path, line):
            node, place = (
                graph.parse(row["node"])[0],
                [_signed(row[axis], axis, marks[axis]) for axis in "xy"],
            )
            if not np.isnan(places[node, 0]) and places[node].tolist() != place:
                raise InputError(f"{row['node']!r} already has another place")
            places[node] = place
    for missing in np.argwhere(np.isnan(places[:, 0]))[:1]:
        raise InputError(f"{path} has no row for the node {graph.format(missing)!r}")
    return places


def _signed(text: str, what: str, mark: str) -> float:
    if not re.fullmatch(r"[+-]?[\d.,]+([eE][+-]?\d\d?)?", text):
        raise InputError(f"{what} must be a number, not {text!r}")
    return parse_number(text.lstrip("+-"), what, mark) * (-1 if text.startswith("-") else 1)


def read_graph(file: Path, goal: str) -> Graph:
    edges, rows = [], read_table(file, ("from", "to", "cost"))
    mark = decimal_mark(rows, "cost")
    for line, row in rows:
        with at_line(file, line):
            if not row["from"] or not row["to"]:
                raise InputError("an edge needs both `from` and `to`")
            cost = parse_number(row["cost"], "cost", mark)
            if math.isinf(cost):
                raise InputError("cost must be finite; leave out an edge that cannot be taken")
            edges.append((row["from"], row["to"], cost))
    if not edges:
        raise InputError(f"{file} has no edges")
    return Graph(edges, goal)


def read_node_values(domain: Domain, path: Path) -> Heuristic:
    if not isinstance(domain, Graph):
        raise InputError(f"heuristic=file is for domain=graph, not {domain.name}")
    values: dict[str, float] = {}
    rows = read_table(path, ("node", "h"))
    mark = decimal_mark(rows, "h")
    for line, row in rows:
        with at_line(path, line):
            domain.parse(row["node"])
            h = parse_number(row["h"], "h", mark)
            if values.setdefault(row["node"], h) != h:
                raise InputError(f"{row['node']!r} already has h = {values[row['node']]:g}")
    return node_values(domain, values)
