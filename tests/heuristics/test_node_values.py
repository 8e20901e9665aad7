import math

import numpy as np
import pytest

from heuristics.node_values import node_values
from search.domains.graph import Graph
from search.domains.pancake import Pancake
from search.errors import InputError

GRAPH = Graph([("S", "A", 4), ("S", "B", 1), ("B", "A", 1), ("A", "G", 4), ("S", "X", 1)], "G")


@pytest.mark.parametrize(
    ("values", "admissible", "consistent"),
    [
        ({}, True, True),
        ({"S": 6, "A": 4, "B": 5, "X": math.inf}, True, True),
        ({"B": 5}, True, False),
        ({"B": 5.001}, False, False),
        ({"A": math.inf}, False, False),
        (dict.fromkeys("SABGX", 1), False, False),
    ],
)
def test_the_flags_follow_from_the_graph(values, admissible, consistent):
    heuristic = node_values(GRAPH, values)
    assert (heuristic.admissible, heuristic.consistent) == (admissible, consistent)
    assert heuristic(np.arange(5)[:, None]).tolist() == [values.get(node, 0) for node in GRAPH.nodes]


def test_rounding_is_not_an_overestimate():
    assert node_values(Graph([("S", "A", 0.1), ("A", "G", 0.7)], "G"), {"S": 0.8}).admissible


@pytest.mark.parametrize(
    ("domain", "values", "cause"),
    [
        (GRAPH, {"Z": 1}, "'Z'"),
        (GRAPH, {"A": -1}, "'A'"),
        (GRAPH, {"A": math.nan}, "nan"),
        (Pancake(7), {}, "graph"),
    ],
)
def test_bad_values_are_refused(domain, values, cause):
    with pytest.raises(InputError, match=cause):
        node_values(domain, values)
