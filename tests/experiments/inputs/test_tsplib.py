import gzip
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest

from experiments.inputs.domains.tsplib import read_tsp
from tests.oracle import DATA, needs_data

SQUARE = "NAME: a\nTYPE: TSP\nDIMENSION: 4\nEDGE_WEIGHT_TYPE: EUC_2D\nNODE_COORD_SECTION\n"
SQUARE += "1 0 0\n2 3 4\n3 3 0\n4 0 4\nEOF\n"
MATRIX = [[0, 1, 2, 3], [1, 0, 4, 5], [2, 4, 0, 6], [3, 5, 6, 0]]


@pytest.fixture
def distances(tmp_path):
    def distances(text):
        (tmp_path / "a.tsp").write_bytes(text.encode())
        return read_tsp(tmp_path / "a.tsp").data.distances.tolist()

    return distances


@pytest.mark.parametrize(
    ("metric", "place", "distance"),
    [
        ("GEO", "0 0.55", 103),
        ("GEO", "0 -0.55", 103),
        ("ATT", "10 0", 4),
        ("ATT", "30 10", 10),
        ("EUC_2D", "2.5e+00 0", 3),
        ("EUC_2D", "1 1", 1),
        ("CEIL_2D", "1 1", 2),
        ("CEIL_2D", "3 4", 5),
    ],
)
def test_rounding(distances, metric, place, distance):
    text = f"DIMENSION: 2\nEDGE_WEIGHT_TYPE: {metric}\nNODE_COORD_SECTION\n1 0 0\n2 {place}"
    assert distances(text) == [[0, distance], [distance, 0]]


@pytest.mark.parametrize(
    ("layout", "weights"),
    {
        "FULL_MATRIX": "9999 1 2 3 1 0 4 5\n2 4 0 6 3 5 6 0",
        "UPPER_ROW": "1 2 3\n4 5\n6",
        "LOWER_ROW": "1 2 4 3 5 6",
        "UPPER_DIAG_ROW": "0 1 2 3 0 4 5 0 6 0",
        "LOWER_DIAG_ROW": "0 1 0 2 4 0 3 5 6 0",
        "UPPER_COL": "1 2 4 3 5 6",
        "LOWER_COL": "1 2 3 4 5 6",
        "UPPER_DIAG_COL": "0 1 0 2 4 0 3 5 6 0",
        "LOWER_DIAG_COL": "0 1 2 3 0 4 5 0 6 0",
    }.items(),
)
def test_every_layout(distances, layout, weights):
    header = f"DIMENSION: 4\nEDGE_WEIGHT_TYPE: EXPLICIT\nEDGE_WEIGHT_FORMAT: {layout}\n"
    assert distances(f"{header}EDGE_WEIGHT_SECTION\n{weights}\nDISPLAY_DATA_SECTION\n1 5 5\n") == MATRIX


def test_other_spellings_are_the_same_instance(distances):
    padded = SQUARE.replace(":", " :").replace(" ", "   ").replace("EOF", "").replace("\n", " \r\n\t")
    remarked = "COMMENT: a\nCOMMENT: b: 3\n" + SQUARE.replace("TSP", "TSP (someone)")
    assert distances("\ufeff" + padded) == distances(remarked) == distances(SQUARE)
    assert distances("My 4 cities\n\n" + SQUARE.lower().replace(" ", ";")) == distances(SQUARE)


def test_a_file_needs_no_other_key(hstar):
    Path("a.tsp").write_text(SQUARE)
    out = hstar("solve instances=a.tsp")
    assert (
        "cost 14, proved optimal\nmoves: 3 2 4 1" in out or "cost 14, proved optimal\nmoves: 4 2 3 1" in out
    )
    Path("a.tsp.gz").write_bytes(gzip.compress(SQUARE.encode()))
    for keys in ("instances=a.tsp.gz", "domain=tsp domain.file=a.tsp.gz"):
        assert "cost 14, proved optimal" in hstar(f"solve {keys}")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("TSP", "ATSP", "line 2: TYPE ATSP is an asymmetric tour"),
        ("EUC_2D", "XRAY1", "line 4: EDGE_WEIGHT_TYPE XRAY1 is not supported"),
        ("EOF", "FIXED_EDGES_SECTION\n1 2\n-1", "line 10: FIXED_EDGES_SECTION is not supported"),
        ("DIMENSION: 4", "DIMENSION: 85900", "line 3: a tour has 2 to 255 cities"),
        ("DIMENSION: 4", "DIMENSION: 5", "lists 4 cities"),
        ("DIMENSION: 4", "", "has no DIMENSION"),
        ("4 0 4", "3 0 4", "line 9: expected a new city"),
        ("4 0 4", "4 0 four", "line 9: expected numbers"),
        ("4 0 4", "4 0 1e200", "from city 1 to 4 is inf"),
    ],
)
def test_what_cannot_be_read_is_refused_by_name(attempt, old, new, message):
    Path("a.tsp").write_text(SQUARE.replace(old, new))
    assert message in attempt("solve instances=a.tsp").err


@needs_data
def test_published_tours_and_optima(hstar, table):
    for listed in table(DATA / "tsplib/optima.csv"):
        name, *_, tour = listed.values()
        path = DATA / f"tsplib/{name}.tsp"
        if tour:
            matrix, cities = read_tsp(path).data.distances, np.array(tour.split(), int) - 1
            assert sum(matrix[edge] for edge in pairwise([*cities, cities[0]])) == int(listed["optimal"])
        if int(listed["dimension"]) <= 29:
            assert f"cost {listed['optimal']}, proved optimal" in hstar("solve", f"instances={path}")
