"""Every parser on damaged input. HSTAR_FUZZ_ROUNDS sets how many inputs each gets."""

import os
import random
import re

import numpy as np
import pytest

from experiments.inputs.domains import dimacs, graphs, levels, maps, scenarios, tsplib
from experiments.inputs.domains.permutations import read_puzzle
from experiments.inputs.lists import read_instances
from search.domains.cube import Cube
from search.domains.graph import Graph
from search.domains.grid import Grid
from search.domains.lights_out import LightsOut
from search.domains.pancake import Pancake
from search.domains.permutation_puzzle import PermutationPuzzle
from search.domains.sokoban import Sokoban
from search.domains.tiles import Tiles
from search.domains.tsp import PlanarTsp, Tsp
from search.errors import InputError

pytestmark = pytest.mark.filterwarnings("error")
ROUNDS = int(os.environ.get("HSTAR_FUZZ_ROUNDS", "150"))
PIECES = [
    *"\n\r\t ,;|\"'#:-+.[](){}*&@$\\/\0\x0c\ufeff\u00a0\u00b2\u0663\u0130\u2028\u00e9019acp",
    *[
        "",
        "\n\n",
        "nan",
        "inf",
        "-1",
        "1e999",
        "1e-999",
        "1,234",
        "65536",
        "9" * 19,
        "9" * 5000,
        "[" * 500,
        "EOF",
    ],
]
GRAPH, OPEN = Graph([("S", "A", 1), ("A", "G", 2)], "G"), np.ones((2, 3), int)
TOUR = "NAME: a\nTYPE: TSP\nDIMENSION: 3\nEDGE_WEIGHT_TYPE: "
# A sample, its reader, and how many of its lines lie above the rows.
FILES = {
    "table": ('id,state,optimal\na,1 2 3 0,0\nb,"1,2,0,3",1\n', lambda p: read_instances(p, Tiles(2, 2)), 1),
    "list": ("1 1 2 3 0\n2 1 2 0 3\n", lambda p: read_instances(p, Tiles(2, 2)), 0),
    "edges": ("from;to;cost\nS;A;1,5\nA;G;2\n", lambda p: graphs.read_graph(p, "G"), 1),
    "values": ("node,h\nS,0\nA,0\n", lambda p: graphs.read_node_values(GRAPH, p), 1),
    "places": (
        "node,x,y\nS,-1.5,2\nA,3,4\nG,0,0\n",
        lambda p: GRAPH.located(graphs.read_coordinates(GRAPH, p)),
        1,
    ),
    "gr": ("c roads\np sp 3 2\na 1 2 5\na 2 3 7\n", lambda p: dimacs.read_arcs(p, "1"), 2),
    "co": (
        "p aux sp co 3\nv 1 -6 0\nv 2 3 4\nv 3 0 0\n",
        lambda p: GRAPH.located(dimacs.read_places(p, 3)),
        1,
    ),
    "map": ("type octile\nheight 2\nwidth 3\nmap\n.@W\nS.T\n", maps.make_grid, 4),
    "costs": ("1,2.5,3\n4,5,6\n", lambda p: Grid(OPEN, costs=maps.read_costs(p, OPEN)), None),
    "scen": (
        "version 1\n0\ta.map\t3\t2\t0\t0\t2\t0\t2\n0\ta.map\t3\t2\t0\t0\t1\t1\t1.41421\n",
        lambda p: (scenarios.read_instances(p, Grid(OPEN)), scenarios.implied_keys(p, {})),
        1,
    ),
    "geo": (f"{TOUR}GEO\nNODE_COORD_SECTION\n1 0 0\n2 3.5 4\n3 -3 0\n", tsplib.read_tsp, 5),
    "matrix": (
        f"{TOUR}EXPLICIT\nEDGE_WEIGHT_FORMAT: UPPER_ROW\nEDGE_WEIGHT_SECTION\n1 2\n3\n",
        tsplib.read_tsp,
        6,
    ),
    "levels": (
        "; a\n  ####\n###_.#\n#@$--#\n######\nTitle: b\n\n2 #####|#+$-#|#####\n",
        lambda p: (levels.implied_keys(p, {}), levels.read_instances(p, Sokoban())),
        None,
    ),
    "yaml": (
        "goal: R R G B\ncount_from: 0\ngenerators:\n  a: (0 1 2)\n  b: [0, 1, 3, 2]\n  c: [[0, 3]]\n",
        read_puzzle,
        None,
    ),
}
STATES = [
    (Tiles(2, 3), "[[1, 2, 3], [4, 0, 5]]"),
    (Pancake(4), "2 1 4 3"),
    (LightsOut(3), "010 111 010"),
    (Cube(2), "UUUU RRRR FFFF DDDD LLLL BBBB"),
    (Cube(3), "(R U2) F' D"),
    (Cube(3), "".join(face * 9 for face in "WRGYOB")),
    (Sokoban(), "######|#@$-.#|#-*--#|######"),
    (Tsp(np.ones((4, 4))), "1 3 2"),
    (PlanarTsp(3), "0,0 3,0 0,4 | 1 3"),
    (PermutationPuzzle("RRGB", {"a": (1, 2, 3, 0)}), "a a' a"),
    (PermutationPuzzle("RRGB", {"a": (1, 2, 3, 0)}), "R G B R"),
]


def damaged(text, rng):
    """After a few edits of characters, words or lines."""
    for _ in range(rng.choice([1, 1, 2, 4])):
        parts = re.findall(rng.choice([r"(?s).", r"\w+|\W", r".*\n|.+"]), text) or [""]
        i, j = rng.randrange(len(parts)), rng.randrange(len(parts))
        new = rng.choice([rng.choice(PIECES), parts[j]])
        edits = [[new], [parts[i], new], []]
        text = "".join(parts[:i] if rng.random() < 0.05 else parts[:i] + rng.choice(edits) + parts[i + 1 :])
    return text


@pytest.mark.parametrize("kind", FILES)
def test_a_damaged_file_is_read_or_refused_in_a_few_words(tmp_path, kind):
    (sample, read, _), path, rng, refused = FILES[kind], tmp_path / "input", random.Random(kind), 0
    (tmp_path / "a.map").touch()
    for text in [sample, *(damaged(sample, rng) for _ in range(ROUNDS))]:
        path.write_bytes(text.encode())
        try:
            read(path)
        except InputError as error:
            refused += 1
            assert text != sample and len(str(error)) < 600, (text, error)
            assert str(path) in str(error) or str(error).startswith("the goal"), (text, error)
    assert 0 < refused < ROUNDS


@pytest.mark.parametrize("kind", [kind for kind, (*_, header) in FILES.items() if header is not None])
def test_a_stray_line_among_the_rows_is_refused_by_its_number(tmp_path, kind):
    (sample, read, header), path = FILES[kind], tmp_path / "input"
    lines = sample.splitlines()
    for place in range(header, len(lines) + 1):
        for stray in ("total 12", "???", "7 x"):
            path.write_text("\n".join([*lines[:place], stray, *lines[place:]]))
            with pytest.raises(InputError, match=f"input, line {place + 1}: "):
                read(path)


@pytest.mark.parametrize(("domain", "sample"), STATES)
def test_a_damaged_state_is_refused_or_is_one_that_kernels_can_trust(domain, sample):
    rng = random.Random(sample)
    for text in [sample, *(damaged(sample, rng) for _ in range(ROUNDS))]:
        try:
            state = domain.parse(text)
        except InputError as error:
            assert text != sample and len(str(error)) < 600, (text, error)
            continue
        domain.require_valid(state)
        assert state.shape == (domain.rules.cells,) and state.max() < domain.values, text
        assert np.array_equal(domain.parse(domain.format(state)), state), text
