"""Graphs and their heuristics, from CSV files. A node's name is text: `NA` and `007` stay as they are."""

from pathlib import Path

import numpy as np

from experiments.inputs.columns import require_direction, require_same_problem
from experiments.inputs.domains import dimacs
from experiments.inputs.domains.edge_lists import read_edges
from experiments.inputs.tables import Table, read_table
from experiments.inputs.text import has_suffix, require_memory
from heuristics.node_values import node_values
from search.domain import Array, Domain
from search.domains.graph import GREATEST_COST, Graph, NumberedGraph
from search.errors import InputError
from search.heuristic import Heuristic

_LARGEST_LATTICE = 4096


def make_graph(
    file: Path | None = None,
    goal: str | None = None,
    coordinates: Path | None = None,
    size: int | None = None,
    directed: bool = True,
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
    if has_suffix(file, ".gr"):
        graph: Graph = dimacs.read_arcs(file, goal)
        graph = graph if directed else graph.two_way()
        coordinates = coordinates or dimacs.coordinates_beside(file)
    else:
        graph = read_graph(file, goal, directed)
    return graph if coordinates is None else graph.located(read_coordinates(graph, coordinates))


def random_roads(size: int, goal: str) -> Graph:
    """A shaken lattice of two-way roads, each up to half as long again as the straight line."""
    if not 2 <= size <= _LARGEST_LATTICE:
        raise InputError(f"domain.size is from 2 to {_LARGEST_LATTICE}, not {size}")
    require_memory(f"domain.size={size}", dimacs.graph_bytes(size**2, 4 * size**2))
    rng, nodes = np.random.default_rng(0), np.arange(size * size).reshape(size, size)
    places = 100 * np.stack(np.divmod(nodes.ravel(), size), axis=1) + rng.integers(80, size=(nodes.size, 2))
    ends = np.array([np.append(nodes[:-1], nodes[:, :-1]), np.append(nodes[1:], nodes[:, 1:])])
    costs = np.ceil(np.hypot(*(places[ends[0]] - places[ends[1]]).T) * rng.uniform(1, 1.5, ends.shape[1]))
    return NumberedGraph(nodes.size, ends.ravel(), ends[::-1].ravel(), np.tile(costs, 2), goal).located(
        places
    )


def read_coordinates(graph: Graph, path: Path) -> Array:
    """(nodes, 2). A row for a node that no edge has is refused, as it is likely a misspelling."""
    if has_suffix(path, ".co"):
        if not isinstance(graph, NumberedGraph):
            raise InputError(f"{path} is for a .gr file; a CSV graph takes a CSV file of node, x and y")
        return dimacs.read_places(path, graph.values)
    table = read_table(path, ("node", "x", "y"))
    places = _by_node(
        graph,
        table,
        np.array([table.numbers(axis, signed=True, like=("x", "y")) for axis in "xy"]).T,
        "place",
    )
    for missing in np.argwhere(np.isnan(places[:, 0]))[:1]:
        raise InputError(f"{path} has no row for the node {graph.format(missing)!r}")
    return places


def read_graph(file: Path, goal: str, directed: bool = True) -> Graph:
    table = read_edges(file)
    if not table.lines:
        raise InputError(f"{file} has no edges")
    require_direction(table, directed)
    tails, heads = table.columns["from"], table.columns["to"]
    table.require(map(all, zip(tails, heads, strict=True)), lambda row: "an edge needs both `from` and `to`")
    costs = table.numbers("cost")
    table.require(
        (cost < GREATEST_COST for cost in costs),
        lambda row: (
            f"cost must be finite, and below {GREATEST_COST:g}; leave out an edge that cannot be taken"
        ),
    )
    graph = Graph(zip(tails, heads, costs, strict=True), goal)
    return graph if directed else graph.two_way()


def read_node_values(domain: Domain, path: Path) -> Heuristic:
    if not isinstance(domain, Graph):
        raise InputError(f"heuristic=file is for domain=graph, not {domain.name}")
    table = read_table(path, ("node", "h"))
    if not table.lines:
        raise InputError(f"{path} has no rows")
    require_same_problem(table, domain)
    values = table.numbers("h")
    _by_node(domain, table, np.array(values)[:, None], "h")
    return node_values(domain, dict(zip(table.columns["node"], values, strict=True)))


def _by_node(graph: Graph, table: Table, values: Array, what: str) -> Array:
    """(nodes, k) from the (rows, k) `values`, with NaN for a node that has no row. Its rows must agree."""
    nodes = np.array(table.parsed("node", graph.number), np.int64)
    listed, first = np.unique(nodes, return_index=True)
    result = np.full((graph.values, values.shape[1]), np.nan)
    result[listed] = values[first]
    table.require(
        (result[nodes] == values).all(axis=1),
        lambda row: f"{table.columns['node'][row]!r} already has another {what}",
    )
    return result
