import gzip
from pathlib import Path

import numpy as np
import pytest

from experiments.inputs.domains.graphs import make_graph
from heuristics.geometry import euclidean
from search.domains.graph import Graph, NumberedGraph
from tests.oracle import graph_distances

ARCS = "c roads\np sp 4 4\nc more\na 1 2 5\na 2 3 5\n\na 1 3 12\na 1 3 11\n"
PLACES = "p aux sp co 4\nv 2 -3 4\nv 1 -6 0\nv 3 0 0\nv 4 9 9\n"
ROADS = "domain=graph domain.file=a.gr domain.goal=3"


def test_a_stored_graph_keeps_its_identity():
    graph = Graph([("S", "A", 4), ("S", "B", 0), ("S", "A", 2.5), ("A", "G", 1)], "G")
    edges = "b027e20f33e6c583afc33818e44324e74f296b15509ed0110632808c15a61e60"
    assert graph.identity == {"domain": "graph", "edges": edges, "goal": "G"}


@pytest.mark.parametrize("unit", [1e-3, 1, 1e5])
def test_the_straight_line_is_consistent_whatever_the_costs_and_units(unit):
    rng = np.random.default_rng(0)
    for _ in range(30):
        (tails, heads), costs = rng.integers(12, size=(2, 30)), rng.integers(40, size=30)
        graph = NumberedGraph(12, tails, heads, costs, "1").located(rng.integers(800, size=(12, 2)) * unit)
        h = euclidean(graph)(np.arange(12)[:, None])
        true = graph_distances(list(zip(tails, heads, costs, strict=True)), 0)
        assert all(h[node] <= distance + 1e-9 for node, distance in true.items())
        assert (h[tails] <= costs + h[heads] + 1e-9).all() and h.max() > 0 if costs.all() else h[0] == 0


def test_longitudes_are_not_taken_for_latitudes():
    """At 60 degrees north, a degree east is half as far as a degree north."""
    places = np.array([[10, 60], [11, 60], [10, 61]]) * 1e6
    graph = NumberedGraph(3, np.array([1, 2]), np.array([0, 0]), np.array([56, 112]), "1").located(places)
    assert euclidean(graph)(np.array([[1], [2]])) == pytest.approx([56, 112], rel=1e-3)


def test_dimacs_files_plain_and_packed(hstar, table):
    Path("a.gr").write_bytes(("\ufeffRoads, 2024\n" + ARCS.replace("\n", " \r\n")).encode())
    assert "heuristic=zero" in hstar(f"solve {ROADS} state=1")
    Path("a.co").write_text(PLACES)
    assert "heuristic=euclidean" in hstar(f"solve {ROADS} state=1 out=o")
    assert [(row["cost"], row["h"], row["moves"]) for row in table("o/results.csv")] == [("10", "6", "2 3")]
    assert "unsolvable" in hstar(f"solve {ROADS} state=4")
    for name, text in ("b.gr.gz", ARCS), ("b.co.gz", PLACES):
        Path(name).write_bytes(gzip.compress(text.encode()))
    assert make_graph(Path("b.gr.gz"), "3").identity == make_graph(Path("a.gr"), "3").identity


def test_coordinates_of_named_nodes(hstar, attempt, table, graph):
    command = f"solve {graph} domain.coordinates=xy.csv state=S out=o"
    Path("xy.csv").write_text("node,x,y\nS,-3,-4\nB,-3,-3\nA,-3,-2\nG,0,0\n")
    assert "no row for the node 'end'" in attempt(command).err
    Path("xy.csv").write_text("node,x,y\nS,-3,-4\nB,-3,-3\nA,-3,-2\nG,0,0\nend,0,0.5\n")
    hstar(command)
    assert [(row["cost"], row["h"]) for row in table("o/results.csv")] == [("6", "5")]
    Path("xy.csv").write_text("node,x,y\nS,-3,-4\nB,-3,-3\nA,-3,-2\nG,0,0\nend,0,1\n")
    assert "other settings" in attempt(command).err


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("a 1 3 12", "a 1 3 -12", "a.gr, line 7: 'a 1 3 -12': a cost is from 0 up"),
        ("a 1 3 12", "a 0 3 12", "a.gr, line 7: 'a 0 3 12': the nodes are 1 to 4"),
        ("a 1 3 12", "a 1 3", "a.gr, line 7: expected `a tail head cost`"),
        ("a 1 3 12", "e 1 3 12", "a.gr, line 7: expected"),
        ("a 1 3 12", "a 1.5 3 12", "a.gr, line 7: expected"),
        ("a 1 3 12", "", "a.gr has 3 `a` lines, and its line 2 says 4"),
        ("p sp 4", "p sp 99999999999", "a.gr, line 2: a graph has 1 to"),
        ("p sp 4 4", "", "a.gr, line 4: the first line that is no comment"),
        ("v 4", "v 3", "a.co, line 4: 'v 3 0 0': this node has a second line"),
        ("v 4 9 9", "v 4 nan 9", "a.co, line 5"),
    ],
)
def test_bad_files_name_their_line(attempt, old, new, message):
    Path("a.gr").write_text(ARCS.replace(old, new))
    Path("a.co").write_text(PLACES.replace(old, new))
    assert message in attempt(f"solve {ROADS} state=1").err
