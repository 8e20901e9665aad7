import math
from pathlib import Path

import pytest

from experiments.inputs.domains.maps import make_grid
from experiments.inputs.domains.scenarios import read_instances
from experiments.storage.files import write_csv
from tests.oracle import DATA, needs_data

MAP = "type octile\nheight 2\nwidth 3\nmap\n.@.\n...\n"


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(text.encode())
    return Path(name)


@pytest.mark.parametrize(
    ("place", "scenario"),
    [
        ("sets/a.map", "version 1\n0\tmaps/x/a.map\t3\t2\t0\t0\t2\t0\t4\n\n"),
        ("maps/my a.map", "\ufeffversion 1.0 \r\n0 maps/my a.map 3 2 0 0 2 0 4.00 \r\n"),
        ("sets/a.map", "version 1\n0\tmaps\\a.map\t3\t2\t0\t0\t2\t0\t4\n"),
        ("sets/a.map", "My queries\nVersion;1;;\n;;;\n0;a.map;3;2;0;0;2;0;4,00\n"),
    ],
)
def test_no_corner_is_cut_in_either_dialect(hstar, table, place, scenario):
    write(place, "\ufeff" + MAP.replace("\n", " \r\n"))
    hstar(f"solve instances={write('sets/a.map.scen', scenario)} out=o")
    [row] = table("o/results.csv")
    assert (row["cost"], row["optimal"], row["moves"]) == ("4", "4", "0,1 1,1 2,1 2,0")


def test_the_tolerance_follows_the_file_in_solve_evaluate_and_report(hstar, table):
    write("a.map", MAP.replace("@", "."))
    for name, right, wrong in ("two", "2.41", "1.42"), ("six", "2.41421", "1.41422"):
        write(f"{name}.scen", f"version 1\n0 a.map 3 2 0 0 2 1 {right}\n0 a.map 3 2 0 0 1 1 {wrong}\n")
        out = hstar(f"solve instances={name}.scen out={name}")
        assert "1 of 1 at the listed optimum" in out and "id 1 lists" in out
    hstar("solve instances=two.scen out=unproved")
    write_csv(Path("unproved/results.csv"), [row | {"lower_bound": 1} for row in table("two/results.csv")])
    Path("unproved/results.checksums").unlink()
    hstar("solve instances=two.scen out=unproved")  # lists the optima of those rows
    hstar("report runs=unproved")
    assert table("unproved/summary.csv")[0]["optimal_rate"] == "1"  # the refuted row is left out
    for number, file in enumerate(["two.scen", "unproved/instances.csv first=1"]):
        hstar(f"evaluate domain=grid domain.file=a.map instances={file} first=1 out=e{number}")
        assert table(f"e{number}/quality.csv")[0]["overestimate_rate"] == "0"


def test_listed_optima_hold_only_for_eight_moves_without_cell_costs(hstar):
    file, scenario = write("a.map", MAP), write("a.scen", "version 1\n0 a.map 3 2 0 0 2 0 4\n")
    grids = make_grid(file), make_grid(file, moves=4), make_grid(file, costs={"ground": 2})
    assert [read_instances(scenario, grid)[0].optimal for grid in grids] == [4, None, None]


def test_terrain_letters_and_cell_costs(hstar, table):
    write("a.map", "type octile\nheight 2\nwidth 5\nmap\n.GSWW\n@OTW.\n")
    write("costs.txt", "1, 3, 0.5, 2, 2\n-,-,-,4,1\n")
    write("queries.txt", "0,0 2,0\n3,1 4,0\n2,0 3,0\n")
    write("costs.csv", '"1";3;0,5;2;2;\n;;;4;1;\n;;;;;\n')
    cases = {
        "domain.costs=costs.csv": ["3.75", "5", ""],
        "": ["2", "2", ""],
        "domain.costs.S=4": ["3.5", "2", ""],
        "domain.costs=costs.txt": ["3.75", "5", ""],
    }
    for keys, costs in cases.items():
        hstar(f"solve domain=grid domain.file=a.map instances=queries.txt out=o overwrite=true {keys}")
        assert [row["cost"] for row in table("o/results.csv")] == costs


@pytest.mark.parametrize(
    ("map_text", "query", "message"),
    [
        (MAP, "0 a.map 3 2 1 0 2 0 1", "a.scen, line 3: the start (1, 0) is on a wall"),
        (MAP, "0 a.map 2 3 0 0 0 1 1", "a.scen, line 3: the query is for a 2x3 map, not 3x2"),
        (MAP, "0 a.map 3 2 0 0 0 1", "a.scen, line 3: a query has the nine fields"),
        (MAP, "0 b.map 3 2 0 0 0 1 1", "a.scen, line 3: b.map is a second map"),
        (MAP.replace("@", "x"), "", "a.map, line 5: 'x' is not one of the terrain letters"),
        (MAP.replace("@", ""), "", "a.map, line 5: the row has 2 cells"),
        (MAP + "...", "", "a.map has 3 rows"),
        (".@.\n...", "", "a.map does not begin with"),
        (None, "", "a.scen, line 2: the map a.map is neither"),
    ],
)
def test_bad_files_name_their_line(attempt, map_text, query, message):
    if map_text:
        write("a.map", map_text)
    write("a.scen", f"version 1\n0 a.map 3 2 0 0 2 0 4\n{query}")
    assert message in attempt("solve instances=a.scen").err


@needs_data
def test_a_public_set_matches_its_listed_costs(hstar, table):
    out = hstar("solve out=o", f"instances={DATA / 'grids/den312d.map.scen'}")
    assert "320 proved optimal, 320 of 320 at the listed optimum" in out
    assert all(
        math.isclose(float(r["cost"]), float(r["optimal"]), rel_tol=5e-6) for r in table("o/results.csv")
    )
