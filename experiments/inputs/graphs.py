"""Graphs and their heuristics, from CSV files. A node's name is text: `NA` and `007` stay as they are."""

import math
from pathlib import Path

from experiments.inputs.text import at_line, decimal_mark, parse_number, read_table
from heuristics.node_values import node_values
from search.domain import Domain
from search.domains.graph import Graph
from search.errors import InputError
from search.heuristic import Heuristic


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
