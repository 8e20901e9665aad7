from pathlib import Path

import numpy as np
import pytest

from experiments.inputs.domains.graphs import read_graph, read_node_values
from experiments.inputs.lists import read_instances
from search.domains.cube import Cube
from search.domains.tiles import Tiles
from search.errors import InputError

A, B = "1 2 3 0", "1 2 0 3"
CLEAN = f"id,state,optimal\nx,{A},0\ny,{B},1\n"
EDGES = "from,to,cost\nNA,007,1.5\n007,7,2\n"


@pytest.fixture
def saved(tmp_path):
    def saved(text):
        (tmp_path / "in.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
        return tmp_path / "in.csv"

    return saved


def read(path):
    domain = Tiles(2, 2)
    return [(item.id, domain.format(item.state), item.optimal) for item in read_instances(path, domain)]


SAVING = [
    lambda text: text,
    lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    lambda text: text.replace("\n", "\r"),
    lambda text: text.replace(",", ";").replace(".", ","),
    lambda text: text.replace(",", "\t"),
    lambda text: text.replace(",", " , ").replace("\n", "  \n"),
    lambda text: text.partition("\n")[0].upper() + "\n" + text.partition("\n")[2],
    lambda text: "My data, of the best state\n\n" + text.replace("\n", "\n,,\n\n"),
    lambda text: text.replace("\n", ",\n"),
    lambda text: "".join('"' + line.replace(",", '","') + '"\n' for line in text.splitlines()),
]


@pytest.mark.parametrize("saving", SAVING)
def test_tables_as_people_save_them(saved, saving):
    assert read(saved(saving(CLEAN))) == [("x", A, 0), ("y", B, 1)]
    graph = read_graph(saved(saving(EDGES)), "7")
    assert graph.nodes == ["007", "7", "NA"]
    assert graph.data.costs.tolist() == [2, 1.5]


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        (f"{A}\n\n# a note\n{B}", "01"),
        (f" 7 {A}\n 9  {B}\n", "79"),
        ("7: 1,2,3,0\n9: 1,2,0,3\n", "79"),
        ("1 2\n3 0\n\n# a note\n1 2\n0 3\n", "01"),
        ("[\n  [1, 2, 3, 0],\n  [1, 2, 0, 3]\n]\n", "01"),
        ("# ,0,1,2,3\n7,1,2,3,0\n9,1,2,0,3\n", "79"),
        (f"# state,id,optimal\n{A},7,NA\n{B},9,nan\n", "79"),
        (f"# state\n# hard\n7 {A}\n9 {B}\n", "79"),
        ("State\n1,2,3,0\n1,2,0,3\n", "01"),
        (f'note,state\nfirst,"1,2,3,0"\n,{B}\n', "01"),
    ],
)
def test_other_forms_of_instance_file(saved, text, ids):
    assert read(saved(text)) == [(ids[0], A, None), (ids[1], B, None)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"Title\n{CLEAN}z,1 2 3,2\n", "line 5: a state of .* has 4 numbers, not 3"),
        (f"{CLEAN}z,,2\n", "line 4: .* not 0"),
        (f"{CLEAN}z,1,2,3,0,2\n", "line 4: 6 cells under 3 columns"),
        (f"{CLEAN}z,{A},many\n", "line 4: optimal must be a number"),
        (f"{A}\n1 {B}\n", "line 2: .* not 5"),
        (f"id,board\n1,{A}\n", "line 1: .* a column named `state`"),
        (f"state,state\n{A},{B}\n", "line 1: the column state appears twice"),
        (f'state,note\n{A},"open\n{B},\n', "line 3: unexpected end"),
        ("0,1,2,3\n1,2,3,0\n", "line 1: this may be a state or the numbers of the columns"),
        (f"{B} 1\n", "line 1: the first number may be an id, or the last a cost"),
        ("1 2\n3 0\n\n1 2\n\n0 3\n", "line 4: .* not 2"),
        ("id,state\n", "holds no instances"),
        (CLEAN.encode("utf-16"), "is not UTF-8"),
    ],
)
def test_no_instance_is_skipped_silently(saved, text, message):
    with pytest.raises(InputError, match=f"in.csv.*{message}"):
        read(saved(text))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"{EDGES}7,NA,-1\n", "line 4: cost must be a number from 0 up"),
        (f"{EDGES}7,NA,nan\n", "line 4: cost must be a number"),
        (f"{EDGES}7,NA,inf\n", "line 4: cost must be finite"),
        (f"{EDGES}7,NA\n", "line 4: cost must be a number"),
        (f"{EDGES},NA,1\n", "line 4: an edge needs both"),
        ("from;to;cost\n7;8;1,234\n", "line 2: cost 1,234 is ambiguous"),
        ('from",to,cost\n7,8,1\n', "line 1: the quotes in the header do not pair up"),
        ("7,8,1,2\n", "line 1: this is no edge, and the file has no header"),
    ],
)
def test_bad_edges(saved, text, message):
    with pytest.raises(InputError, match=message):
        read_graph(saved(text), "7")


@pytest.mark.parametrize(("rows", "message"), [("8,1", "line 2: '8' is not a node"), ("7,0\n7,1", "line 3")])
def test_bad_node_values(saved, rows, message):
    graph = read_graph(saved(EDGES), "7")
    with pytest.raises(InputError, match=message):
        read_node_values(graph, saved(f"node,h\n{rows}\n"))


def test_a_point_beside_decimal_commas_may_mark_thousands(tmp_path):
    path = tmp_path / "edges.csv"
    path.write_text("from;to;cost\nS;A;1.250\nA;G;4.5\n")
    assert sorted(read_graph(path, "G").data.costs) == [1.25, 4.5]
    path.write_text("from;to;cost\nS;A;1.250\nA;G;4,5\n")
    with pytest.raises(InputError, match=r"line 2: cost 1\.250 is ambiguous"):
        read_graph(path, "G")


@pytest.mark.parametrize(
    ("rows", "costs"),
    [
        ("S;A;1,414\nA;G;0,5", [0.5, 1.414]),
        ("S;A;1.250\nA;G;800", None),
        ("S\tA\t1.250\nA\tG\t800", [1.25, 800]),
    ],
)
def test_the_column_shows_which_mark_is_decimal(saved, rows, costs):
    path = saved(f"from{rows[1]}to{rows[1]}cost\n{rows}")
    if costs:
        assert sorted(read_graph(path, "G").data.costs) == costs
    else:
        with pytest.raises(InputError, match=r"line 2: cost 1\.250 is ambiguous"):
            read_graph(path, "G")


def test_a_row_that_was_sorted_above_the_header_is_not_taken_for_a_title(saved):
    with pytest.raises(InputError, match="line 2: this row lies above the header"):
        read_graph(saved(f"Roads\nA,NA,3\n{EDGES}"), "7")
    with pytest.raises(InputError, match="line 1: this row lies above the header"):
        read(saved(f"a,{A},0\n{CLEAN}"))


def test_an_accent_is_one_name_however_it_is_encoded(saved):
    graph = read_graph(saved("from,to,cost\nS,Z\u00fcrich,1\nZu\u0308rich,G,2\n"), "G")
    assert graph.nodes == ["G", "S", "Z\u00fcrich"] and graph.parse("Zu\u0308rich") == 2


def test_states_from_numpy_and_from_a_spreadsheets_one_column(saved):
    np.savetxt(path := saved(""), [[1, 2, 3, 0], [1, 2, 0, 3]])
    assert read(path) == read(saved('"1,2,3,0"\n,,\n1.0 2.0 0.0 3.0\n')) == [("0", A, None), ("1", B, None)]
    for word in ("1.000", "1.5e+00"):
        with pytest.raises(InputError, match="not a whole number"):
            read(saved(f"{word} 2 3 0"))


def test_a_scramble_may_have_brackets_unless_it_could_be_a_commutator():
    cube = Cube(3)
    assert len({cube.parse(text).tobytes() for text in ("R U F'", "(R U) F'", "[R, U, F']", "[R U F']")}) == 1
    for text in ("[R, U]", "[R: U]", "(R U)'", "[[R, U], F]"):
        with pytest.raises(InputError):
            cube.parse(text)


def test_what_is_too_large_is_refused_before_it_is_read(saved, monkeypatch, attempt):
    with (path := saved("")).open("wb") as file:
        file.truncate(2**28 + 1)
    with pytest.raises(InputError, match="larger than 256 MiB"):
        read(path)
    monkeypatch.setattr("heuristics.tables.free_megabytes", lambda: 100)
    Path("a.gr").write_text("p sp 100000000 1\na 1 2 3\n")
    for keys in (
        "instances=random:9999999",
        "domain=graph domain.file=a.gr domain.goal=1",
        "domain=graph domain.size=4000",
        "domain=grid domain.size=8000",
    ):
        assert "of memory" in attempt(f"solve {keys}").err
