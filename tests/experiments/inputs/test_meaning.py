"""What a file says is used or refused, and never passed over."""

from pathlib import Path

import pytest

from experiments.inputs.domains.levels import read_levels
from experiments.inputs.domains.tsplib import read_tsp
from search.errors import InputError

NEAR = "1 2 3 4 5 6 0 7 8"
LEVELS = (
    "######\n#@ $.#\n######\n",
    "#####\n#.  #\n# $ #\n#  @#\n#####\n",
    "#######\n#  .  #\n# $#$ #\n#. @  #\n#######\n",
)


@pytest.mark.parametrize(
    ("keys", "text", "cause"),
    [
        ("domain=cube2", "state,metric\nR2,htm\n", "domain.metric=qtm"),
        ("domain=puzzle8", f"state,rows\n{NEAR},1\n", "domain.rows=3"),
        ("domain=puzzle8", f"state,domain\n{NEAR},a\n{NEAR},b\n", "a second domain"),
    ],
)
def test_a_column_for_another_domain_is_refused(attempt, keys, text, cause):
    Path("set.csv").write_text(text)
    assert cause in attempt(f"solve {keys} instances=set.csv").err


@pytest.mark.parametrize(
    ("column", "one_way", "two_way"),
    [
        ("directed", "True", "False"),
        ("two_way", "0", "1"),
        ("Type", "Directed", "Undirected"),
        ("reverse_cost", "", "3"),
    ],
)
def test_an_edge_that_says_it_goes_both_ways_is_refused(attempt, column, one_way, two_way):
    command = "solve domain=graph domain.file=g.csv domain.goal=G state=S"
    Path("g.csv").write_text(f"from,to,cost,{column}\nS,G,9,{one_way}\nG,S,2,{two_way}\n")
    assert "line 3" in attempt(command).err
    Path("g.csv").write_text(f"from,to,cost,{column}\nS,G,9,{one_way}\n")
    assert "cost 9, proved optimal" in attempt(command).out


def test_a_grids_true_optimum_is_not_refuted_by_the_rounding_of_its_moves(hstar):
    Path("m.map").write_text("type octile\nheight 300\nwidth 300\nmap\n" + ("." * 300 + "\n") * 300)
    Path("set.csv").write_text(f"state,optimal\n0 0 9 9,{9 * 2**0.5}\n0 0 4 0,4\n")
    assert "2 of 2 at the listed optimum" in hstar("solve domain=grid domain.file=m.map instances=set.csv")


def test_levels_keep_their_numbers_beside_names_that_repeat(hstar, table):
    Path("set.xsb").write_text("; 1\n\n{}\n; 2\n'Warm-up'\n\n{}\n; 3\n'Warm-up'\n\n{}".format(*LEVELS))
    hstar("solve instances=set.xsb out=run threads=1")
    assert [(row["id"], row["cost"]) for row in table("run/results.csv")] == [
        ("1", "2"),
        ("2", "5"),
        ("3", "15"),
    ]


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        ("; 1\n{}; 2\n'Duh'\n{}; 3\n{}; The end\n", ["1", "2", "3"]),
        ("; My set\n; 2001\n{}; 1\n{}; 2\n{}; 3\n", ["1", "2", "3"]),
        ("; 5\n; easy\n{}; 9\n; easy\n{}; 12\n; hard\n{}; The end\n", ["5", "9", "12"]),
    ],
)
def test_other_notes_do_not_shift_the_numbers(tmp_path, text, ids):
    (tmp_path / "set.xsb").write_text(text.format(*LEVELS))
    assert [level.title for level in read_levels(tmp_path / "set.xsb")] == ids


def tour(places, head="EDGE_WEIGHT_TYPE: EUC_2D"):
    rows = "".join(f"{city} {x} {y}\n" for city, (x, y) in enumerate(places, 1))
    (path := Path("t.tsp")).write_text(f"DIMENSION: {len(places)}\n{head}\nNODE_COORD_SECTION\n{rows}")
    return path


def test_a_tour_that_rounding_would_erase_is_refused(attempt):
    small = [(0.14, 0.33), (0.22, 0.36), (0.38, 0.04), (0.01, 0.5), (0.6, 0.28)]
    status, _, err = attempt(f"solve instances={tour(small)}")
    assert status == 1 and "scale the coordinates" in err
    with pytest.raises(InputError, match="scale"):
        read_tsp(tour(small + [(x + 500, y) for x, y in small], "EDGE_WEIGHT_TYPE: CEIL_2D"))
    with pytest.raises(InputError, match="SALESMEN"):
        read_tsp(tour([(0, 0), (5, 5)], "EDGE_WEIGHT_TYPE: EUC_2D\nSALESMEN: 2"))
    assert read_tsp(tour([(0, 0), (0, 1), (1, 1), (1, 0)])).size == 4
    assert read_tsp(tour([(0.5, 0), (0.5, 0), (30, 40), (30, 40), (90, 9)])).size == 5
