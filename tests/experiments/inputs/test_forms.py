"""The forms in which other programs and people write states, levels and graphs."""

from pathlib import Path

import numpy as np
import pytest

from experiments.inputs.domains.graphs import read_graph
from experiments.inputs.domains.levels import read_levels
from experiments.inputs.formats import domain_of
from experiments.inputs.lists import read_instances
from search.domains.cube import Cube
from search.domains.graph import Graph
from search.domains.tiles import Tiles
from search.errors import InputError
from tests.experiments.configs import resolve

BOARD = [4, 5, 1, 2, 3, 0, 7, 8, 6]
CORNER = ["#####", "#.--#", "#-$-#", "#--@#", "#####"]
SLC = """<?xml version="1.0" encoding="ISO-8859-1"?>
<SokobanLevels><LevelCollection>
<Level Id="\u00e9t\u00e9"><L>######</L><L>#@ $.#</L><L>######</L></Level>
<Level Id="two"><L>#######</L><L>#  .  #</L><L># $#$ #</L><L>#. @  #</L><L>#######</L></Level>
</LevelCollection></SokobanLevels>"""


@pytest.fixture
def saved(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def saved(text, name="input.txt"):
        Path(name).write_text(text)
        return Path(name)

    return saved


@pytest.mark.parametrize(
    "text", ["451230786", "45123_786", "451/23x/786", "4 5 1 | 2 3 - | 7 8 6", str(list("451230786"))]
)
def test_a_board(text):
    assert Tiles(3, 3).parse(text).tolist() == BOARD


def test_a_larger_board_has_a_hexadecimal_digit_for_each_tile():
    assert Tiles(4, 4).parse("123456789ABCDEF0").tolist() == [*range(1, 16), 0]
    with pytest.raises(InputError, match="not a whole number"):
        Tiles(4, 4).parse("1234567891011121314150")


@pytest.mark.parametrize(
    "board",
    [
        "# made by a walk\n3\n4 5 1\n2 3 0\n7 8 6\n",
        "3 3\n\n4 5 1  # the top\n# a remark\n2 3 _\n7 8 6\n\n",
        "3x3\n4,5,1\n2,3,0\n7,8,6\n",
        "4 5 1\n2 3 0\n7 8 6\n",
    ],
)
def test_boards_below_their_size(saved, board):
    assert [item.state.tolist() for item in read_instances(saved(2 * board), Tiles(3, 3))] == [BOARD, BOARD]


def test_the_size_of_a_board_decides_the_domain(saved, attempt):
    saved("2 3\n1 2 3\n4 0 5\n")
    assert resolve("instances=input.txt").domain == Tiles(2, 3)
    assert "domain.rows=2 domain.cols=3" in attempt("solve domain=puzzle8 instances=input.txt").err
    assert read_instances(saved("3 2\n1 0\n4 5\n"), Tiles(3, 2))[0].state.tolist() == [3, 2, 1, 0, 4, 5]


@pytest.mark.parametrize(
    ("scramble", "faces"),
    [
        ("F R2 D' Rw Uw' y x'", "F R2 D' L B'"),
        ("r x'", "L"),
        ("M x", "R L'"),
        ("E y", "U D'"),
        ("S z'", "F' B"),
        ("x U x'", "F"),
        ("y F Y'", "R"),
        ("z U z'", "L"),
        ("x y2 z'", "R R'"),
        ("(R U)2 (F)", "R U R U F"),
    ],
)
def test_turns_of_two_layers_of_slices_and_of_the_whole_cube(scramble, faces):
    assert np.array_equal(Cube(3).parse(scramble), Cube(3).parse(faces))


@pytest.mark.parametrize(
    "text",
    ["5#|#.2-#|#-$-#|#2-@#|5#", "Corner\n\n5#\n#.2-#\n#-$-#\n#2-@#\n5#\n", "7 5#|#.--#|#-$-#|#2(-)@#|2(2#)#"],
)
def test_run_lengths(saved, text):
    assert [level.rows for level in read_levels(saved(text, "set.sok"))] == [CORNER]


def test_a_collection_in_xml(hstar, attempt, table):
    Path("set.slc").write_text(SLC, encoding="latin-1")
    hstar("solve instances=set.slc out=run threads=1")
    assert [(row["id"], row["cost"]) for row in table("run/results.csv")] == [
        ("\u00e9t\u00e9", "2"),
        ("two", "15"),
    ]
    Path("set.slc").write_text(SLC[:-20], encoding="latin-1")
    assert "cannot be read as XML" in attempt("solve instances=set.slc").err


@pytest.mark.parametrize(
    ("name", "text", "cost"),
    [
        ("set.xsb", "\n".join([*CORNER, "", "#" * 70, "#@$." + "#" * 66, "#" * 70]), 5),
        ("set.scen", "version 1\n0 m.map 3 1 0 0 1 0 1\n0 m.map 3 1 2 0 0 0 2\n", 1),
        ("set.txt", "1 2 3 4 5 6 7 0 8\n1 2 3\n", 1),
    ],
)
def test_a_bad_instance_stops_only_a_run_that_gets_to_it(hstar, attempt, name, text, cost):
    Path("m.map").write_text("type octile\nheight 1\nwidth 3\nmap\n..@\n")
    Path(name).write_text(text)
    assert "give first=1" in attempt(f"solve instances={name}").err
    assert f"cost {cost}," in hstar(f"solve instances={name} first=1")


@pytest.mark.parametrize(
    "text",
    [
        "source,target,weight\na,b,2\nb,c,3.5\n",
        "Weight;Node 2;Node 1;Label\n2;b;a;x\n3,5;c;b;y\n",
        "src dst length\na b 2\nb c 3.5\n",
        "# made by networkx\na b 2\nb   c 3.5\n",
        "a b {'weight': 2}\nb c {'colour': 'red', 'weight': 3.5}\n",
        "a,b,2\nb,c,3.5\n",
        "a\tb\t2\nb\tc\t3,5\n",
    ],
)
def test_lists_of_edges(saved, text):
    assert read_graph(saved(text), "c").identity == Graph([("a", "b", 2), ("b", "c", 3.5)], "c").identity


@pytest.mark.parametrize("text", ["# FromNodeId\tToNodeId\na\tb\n", "from,to\na,b\n", "a b {}\n", "a b\n"])
def test_edges_without_costs(saved, text):
    assert read_graph(saved(text), "b").identity == Graph([("a", "b", 1)], "b").identity


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("from,to,length,weight\na,b,1,2\n", "rename one of length, weight"),
        ("from,to,minutes\na,b,1\n", "rename one of minutes"),
        ("here,there,km\na,b,1\n", "line 1: this is no edge"),
        ("to,cost\nb,1\n", "line 1: this is no edge"),
        ("a,b,\nb,c,\n", "line 1: this is no edge"),
        ("a b 1\nb c\n", "line 2: this is no edge"),
        ("a b {'km': 1}\n", "line 1: this is no edge"),
    ],
)
def test_edges_whose_costs_are_in_doubt(saved, text, cause):
    with pytest.raises(InputError, match=cause):
        read_graph(saved(text), "b")


@pytest.mark.parametrize("text", ["start,end\nend,v\n", "start,end,1\nend,v,1\n"])
def test_nodes_may_have_the_names_of_columns(saved, text):
    assert read_graph(saved(text), "v").nodes == ["end", "start", "v"]


def test_two_way_roads(hstar, attempt):
    Path("roads.csv").write_text(roads := "from,to,cost\nAsh,Elm,4\nAsh,Oak,9\nBirch,Elm,3\nBirch,Oak,1\n")
    command = "solve domain=graph domain.file=roads.csv domain.goal=Oak state=Ash"
    assert "cost 9," in hstar(command) and "cost 8," in hstar(command, "domain.directed=false")
    Path("roads.csv").write_text(roads + "Elm,Ash,4\n")
    assert len(read_graph(Path("roads.csv"), "Oak", directed=False).tails) == 8
    Path("roads.csv").write_text("from,to,cost,oneway\nAsh,Oak,9,yes\n")
    assert "line 2: oneway" in attempt(command, "domain.directed=false").err


@pytest.mark.parametrize("name", ["oneway.atsp", "oneway.txt"])
def test_an_asymmetric_tour_is_named(attempt, name):
    Path(name).write_text("NAME: oneway\nTYPE: ATSP\nDIMENSION: 2\nEDGE_WEIGHT_TYPE: EXPLICIT\n")
    assert "asymmetric" in attempt(f"solve instances={name}").err


def test_a_file_is_known_by_its_first_lines(saved):
    assert domain_of(saved("\n".join(CORNER))) == "sokoban"
    assert domain_of(saved("version 1\n")) == "grid"
    assert domain_of(saved("#####\n# my + boards #\n1 2 3 4 5 6 7 8 0\n")) is None
