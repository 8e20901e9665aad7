import json
import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from heuristics.exact import distance_table, exact, layer_counts
from search.domains.graph import Graph
from search.domains.grid import WALL, Grid
from search.domains.pancake import Pancake
from search.domains.tiles import Tiles
from search.errors import InputError
from tests.heuristics.checks import as_arrays
from tests.oracle import DATA, dijkstra, graph_distances, needs_data, pancake_distances, tile_distances

SPACES = [
    (Tiles(3, 3), lambda: tile_distances(3, 3)),
    (Tiles(2, 4, "blank_first"), lambda: tile_distances(2, 4, "blank_first")),
    (Pancake(7), lambda: pancake_distances(7)),
]


@pytest.mark.parametrize(("domain", "oracle"), SPACES)
def test_a_table_holds_every_solvable_state_once(domain, oracle):
    table, truth = distance_table(domain), oracle()
    found = [
        (tuple(s), d)
        for batch in table.batches(4000)
        for s, d in zip(*(a.tolist() for a in batch), strict=True)
    ]
    assert sorted(found) == sorted(truth.items())
    assert table.layers() == sorted(Counter(truth.values()).items())


@pytest.mark.parametrize(("domain", "oracle"), SPACES[:2])
def test_exact_is_infinite_just_for_unsolvable_boards(domain, oracle):
    heuristic, (states, distances) = exact(domain), as_arrays(oracle())
    assert np.array_equal(heuristic(states), distances)
    assert np.isinf(heuristic(np.array([0, 2, 1, 3, 4, 5, 6, 7, 8])[states])).all()


@pytest.mark.parametrize("depth", [0, 3, 20, 99])
def test_a_depth_limit_gives_the_first_layers(depth):
    assert layer_counts(Tiles(3, 3), depth) == layer_counts(Tiles(3, 3))[: depth + 1]


@needs_data
@pytest.mark.parametrize(
    ("name", "domain", "depth"),
    [("tiles-2x5", Tiles(2, 5), None), ("pancake-10", Pancake(10), None), ("tiles-4x4", Tiles(4, 4), 17)],
)
def test_published_layers(name, domain, depth):
    counts = json.loads((DATA / "layer-counts.json").read_text())[name]["counts"]
    assert layer_counts(domain, depth, threads=2) == list(enumerate(counts[: depth and depth + 1]))


@settings(deadline=None)
@given(
    st.lists(
        st.tuples(*[st.sampled_from("ABCDEFG")] * 2, st.sampled_from([0, 0.25, 1, 1, 3, 300])), max_size=20
    ),
    st.sampled_from([0, 1.25, 4]),
)
def test_graphs_agree_with_the_oracle(edges, depth):
    edges = [*edges, ("G", "A", 1)]
    graph, truth = Graph(edges, "G"), graph_distances(edges, "G")
    assert exact(graph)(np.arange(graph.values)[:, None]).tolist() == [
        truth.get(n, math.inf) for n in graph.nodes
    ]
    assert layer_counts(graph, depth) == sorted(Counter(d for d in truth.values() if d <= depth).items())


@pytest.mark.parametrize("cost", [1, 2])
def test_a_deep_and_a_wide_graph(cost):
    chain = Graph([(str(n + 1), str(n), cost) for n in range(3000)], "0")
    assert layer_counts(chain) == [(n * cost, 1) for n in range(3001)]
    fan = [edge for n in range(3000) for edge in ((f"a{n}", "0", cost), (f"b{n}", f"a{n}", cost))]
    assert layer_counts(Graph(fan, "0")) == [(0, 1), (cost, 3000), (2 * cost, 3000)]


@pytest.mark.parametrize(
    ("domain", "size"),
    [(Tiles(4, 4), "16!/2 = 10,461,394,944,000"), (Tiles(7, 7), "49!/2"), (Pancake(200), "200!")],
)
def test_a_table_too_large_is_refused_with_its_size(domain, size):
    with pytest.raises(InputError, match=f"{size} states.*depth limit"):
        layer_counts(domain)


def test_layers_that_outgrow_memory_name_a_depth_that_fits(monkeypatch):
    monkeypatch.setattr("search.distances.dijkstra.free_megabytes", lambda: 1)
    with pytest.raises(InputError, match="a depth of 13 fits"):
        layer_counts(Tiles(4, 4), 80)
    assert len(layer_counts(Tiles(4, 4), 13)) == 14


def test_the_thin_layers_of_a_winding_corridor():
    kinds = np.ones((41, 40), np.uint8)
    kinds[1::2] = WALL
    kinds[1::4, -1] = kinds[3::4, 0] = 1

    def steps(cell):
        x, y = cell
        near = [(x + 1, y), (x - 1, y), (x, y + 1), (x, y - 1)]
        return [((x, y), 1) for x, y in near if 0 <= x < 40 and 0 <= y < 41 and kinds[y, x] != WALL]

    ((states, distances),) = distance_table(Grid(kinds, 4, goal=(7, 10))).batches()
    assert dict(zip(map(tuple, states[:, :2].tolist()), distances, strict=True)) == dijkstra((7, 10), steps)
    assert distances.max() > 600


def test_a_build_states_its_memory_first():
    lines = []
    distance_table(Tiles(3, 3), progress=lines.append)
    assert "177.2 KB" in lines[0] and "depth 31" in lines[-1]
