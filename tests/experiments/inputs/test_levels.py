"""Sokoban through the command line."""

from pathlib import Path

import pytest

from experiments.config.resolver import Resolver
from experiments.inputs.instances import load_instances
from search.errors import InputError
from tests.experiments.configs import compose, resolve
from tests.oracle import DATA, needs_data
from tests.sokoban_oracle import Board

SHORT, BENT = "#####\n#@$.#\n#####\n", "  ####\n###_.#\n#@$--#\n###  #\n  ####\n"


def read(text, **domain):
    Path("levels.xsb").write_bytes(text.encode())
    config = compose("solve", instances="levels.xsb", domain=domain)
    sokoban = Resolver.of(config).domain
    return sokoban, {item.id: sokoban.format(item.state) for item in load_instances(config, sokoban).items}


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        (f"; 7\n{SHORT}\n; 8\n{BENT}", ["7", "8"]),
        (f"\ufeff; My set\n\n; a\n\n{SHORT}; b\n{BENT}\n\n".replace("\n", "  \r\n"), ["a", "b"]),
        (f"Title: Set\n\n{SHORT}Title: a\nAuthor: me\n\n{BENT}Title: b\nAuthor: me", ["a", "b"]),
        (f"Title: a\n{SHORT}\n-----\nTitle: b\n{BENT}", ["a", "b"]),
        (f"# Level one #\n{SHORT}\n# Level two\n{BENT}", ["Level one", "Level two"]),
        (f"{SHORT}\n{BENT}", ["0", "1"]),
        ("3 #####|#@$.#|#####\n4 --####|###-.#|#@$--#|###--#|--####\n", ["3", "4"]),
    ],
)
def test_levels_are_read_as_people_save_them(attempt, text, ids):
    drawn = ["#####|#@$.#|#####", "######|###-.#|#@$--#|###--#|######"]
    assert read(text)[1] == dict(zip(ids, drawn, strict=True))


@pytest.mark.parametrize("line", ["easy 5#|#@$.#|5#", "easy #####|#@$.#|#####"])
def test_a_level_that_cannot_be_read_is_not_taken_for_a_note(attempt, line):
    with pytest.raises(InputError, match="line 5: this looks like a level"):
        read(f"{SHORT}\n{line}\n")
    assert len(read(f"{SHORT}\n; {line}\n")[1]) == 1


def test_a_table_of_levels_is_known_by_its_header_and_sets_the_board(attempt):
    Path("a.tsv").write_text("id\tstate\neasy\t############|#@$-------.#|############\n")
    config = compose("solve", instances="a.tsv", domain={"name": "sokoban"})
    assert [item.id for item in load_instances(config, Resolver.of(config).domain).items] == ["easy"]


def test_the_board_fits_the_largest_level(attempt):
    wide = "############\n#@$       .#\n############\n"
    sokoban, levels = read(f"{SHORT}\n{wide}")
    assert (sokoban.name, len(levels)) == ("10x12 Sokoban", 2)
    assert Resolver.of(compose("solve", domain={"name": "sokoban"}, state=wide)).domain.name == sokoban.name


@pytest.mark.parametrize(
    ("level", "line", "cause"),
    [
        ("#####\n# $.#\n#####", 7, "it has no player"),
        ("######\n#@$$.#\n######", 7, "it has 2 boxes and 1 target"),
        ("#####\n#@$.#\n#   \n#####", 9, "its wall is open"),
        ("#####\n#@$.#\n# x #\n#####", 9, "'x' is none of the XSB symbols"),
    ],
)
def test_a_fault_names_the_level_and_the_line(attempt, level, line, cause):
    Path("bad.txt").write_text(f"; good\n{SHORT}\n; bad\n{level}\n")
    status, _, err = attempt("solve domain=sokoban instances=bad.txt")
    assert status == 1
    assert f"bad.txt, line {line}, level 'bad': {cause}" in " ".join(err.split())


@pytest.mark.parametrize("state", [BENT, BENT.strip("\n").replace("\n", "|")])
def test_a_typed_level_is_solved_and_its_optimum_can_be_read_again(hstar, table, state):
    assert "cost 5, proved optimal\nmoves: RRdrU" in hstar("solve domain=sokoban out=one", f"state={state}")
    hstar("solve domain=sokoban instances=one/instances.csv out=two")
    assert [(row["cost"], row["optimal"]) for row in table("two/results.csv")] == [("5", "5")]


def test_distances_belong_to_their_levels(hstar, attempt, table):
    Path("one.xsb").write_text(SHORT)
    hstar("distances domain=sokoban domain.levels=one.xsb out=layers")
    assert [row["states"] for row in table("layers/layers.csv")] == ["2", "1"]
    Path("one.xsb").write_text(BENT)
    assert "domain.levels was" in attempt("distances domain=sokoban domain.levels=one.xsb out=layers").err


def test_a_few_levels_pass_the_check(hstar):
    Path("one.xsb").write_text(BENT)
    assert "FAILED" not in hstar("check domain=sokoban domain.levels=one.xsb")


def test_too_many_states_are_refused_at_once(attempt):
    rows = ["#" * 10, *["# $. $.  #"] * 7, "#@       #", "#" * 10]
    Path("large.xsb").write_text("\n".join(rows))
    assert "give a depth limit" in attempt("distances domain=sokoban domain.levels=large.xsb").err


@pytest.mark.parametrize(
    ("heuristic", "reason"), [("exact", "holds its level"), ("pdb", "no pattern databases")]
)
def test_tables_are_refused_with_the_reason(attempt, heuristic, reason):
    assert reason in attempt(f"solve domain=sokoban heuristic={heuristic}", f"state={SHORT}").err


@needs_data
def test_optimal_solutions_replay_and_are_never_longer_than_deepcubeas(hstar, table):
    hstar(f"solve instances=boxoban first=100 out=best data_dir={DATA / 'upstream'}")
    theirs, ours = table(DATA / "deepcubea-sokoban-results.csv")[:100], table("best/results.csv")
    for row, logged in zip(ours, theirs, strict=True):
        board = Board(row["state"])
        assert board.is_solved(board.play(row["moves"]))
        assert len(row["moves"]) == int(row["lower_bound"]) <= int(logged["deepcubea_length"])


def test_a_plain_astar_keeps_its_own_settings():
    assert resolve("domain=sokoban heuristic=learned")["search"].options["batch_size"] > 1
    assert resolve("domain=sokoban heuristic=learned search=astar")["search"].label == "astar"


@needs_data
def test_the_shipped_model_nears_the_optimum_in_fewer_nodes(hstar, table):
    totals = {}
    for heuristic in ("matching", "learned"):
        keys = f"heuristic={heuristic} out={heuristic} data_dir={DATA / 'upstream'}"
        assert "50 solved" in hstar(f"solve instances=boxoban-held-out first=50 {keys}")
        rows = table(f"{heuristic}/results.csv")
        totals[heuristic] = {name: sum(int(row[name]) for row in rows) for name in ("cost", "generated")}
    assert totals["learned"]["cost"] <= 1.05 * totals["matching"]["cost"]
    assert totals["learned"]["generated"] < totals["matching"]["generated"] / 2
