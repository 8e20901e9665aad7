import subprocess
import sys
from importlib.resources import files
from pathlib import Path

import pytest

from experiments.config.choices import choose, facts_of
from search.domains.pancake import Pancake
from search.domains.tiles import Tiles

EASY = "heuristic=manhattan state=1,2,3,4,5,6,7,0,8"


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("solve sed=1", "unknown key 'sed'; did you mean seed?"),
        ("solve +sed=1", "unknown key 'sed'"),
        ("solve seed=abc", "seed must be a whole number, not 'abc'"),
        ("solve seed=1,2", "add -m"),
        ("solve seed=(", "cannot read the value in seed=("),
        ("solve state=1 2 3", "'2' is not key=value"),
        ("solve domain=puzle8", "did you mean puzzle8?"),
        ("solve domain=pancake domain.sise=3", "did you mean domain.size?"),
        ("solve domain=tiles", "domain=tiles needs domain.rows"),
        ("solve limits.node=3", "did you mean limits.nodes?"),
        ("solve limits.seconds=-1", "limits.seconds must be above 0"),
        ("solve", "give state=..., or instances="),
        ("solve state=1,2,3", "has 9 numbers, not 3"),
        ("solve instances=nowhere.csv", "instances=nowhere.csv: there is no such file"),
        ("solve instances=random:x", "random:N takes N from 1"),
        (f"solve {EASY} instances=random:1", "not both"),
        (f"solve {EASY} search.weight=much", "search.weight must be a number, not 'much'"),
        (f"solve {EASY} search=beam search.weight=2", "unknown beam key 'search.weight'"),
        ("solve instances=random:1 heuristic=gap", "gap is for the pancake domain"),
        ("solve instances=random:1 heuristic.model=nowhere", "nowhere does not exist"),
        ("solve instances=random:1 heuristic=max heuristic.parts=[manhatan]", "did you mean manhattan?"),
        ("solve domain=graph domain.file=none.csv domain.goal=G", "cannot read none.csv"),
        ("distances domain=puzzle15", "16!/2"),
        ("evaluate domain=puzzle15 heuristic=manhattan", "give instances= with optima"),
        ("evaluate heuristic=manhattan instances=random:3", "3 of random:3 have none"),
        ("train train.secons=3", "did you mean train.seconds?"),
        ("report runs=nowhere", "runs=nowhere holds no run"),
        ("reproduce", "quickstart"),
        ("reproduce experiment=quickstart only=nothing", "is in the name of no step"),
    ],
)
def test_bad_input_gets_one_line_that_names_the_cause(attempt, command, message):
    status, _, err = attempt(command)
    assert status == 1
    assert message in err
    assert err.count("\n") == 1


def test_a_key_that_the_stage_ignores_is_pointed_out(attempt):
    assert "solve does not use train" in attempt(f"solve {EASY} train.seconds=1").err


@pytest.mark.parametrize(
    "state",
    ["1,2,3,4,5,6,7,0,8", "1 2 3 4 5 6 7 0 8", "[[1, 2, 3], [4, 5, 6], [7, 0, 8]]", "1 2 3\n4 5 6\n7 0 8"],
)
def test_a_state_needs_only_shell_quoting(hstar, state):
    assert "moves: R\n" in hstar("solve heuristic=manhattan", f"state={state}")


@pytest.mark.parametrize(
    "name", ["007", "1e3", "123_456", "NA", "null", "true", "R'", "é (1)", "=1+1", "a\\"]
)
def test_a_node_keeps_its_name(hstar, table, name):
    Path("g.csv").write_text(f"from,to,cost\n{name},{name}0,2\n", encoding="utf-8")
    out = hstar("solve domain=graph domain.file=g.csv out=o", f"state={name}", f"domain.goal={name}0")
    assert f"moves: {name}0\n" in out
    assert table("o/results.csv")[0]["state"] == ("'=1+1" if name == "=1+1" else name)


def test_paths_may_hold_anything(hstar, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    hstar(f"solve {EASY}", "out=~/mes données (1)/seed=1,2")
    assert (tmp_path / "mes données (1)/seed=1,2/results.csv").exists()


@pytest.mark.parametrize(
    ("domain", "heuristic", "given", "label"),
    [
        (Tiles(4, 4), "manhattan", {}, "idastar"),
        (Tiles(4, 4), "misplaced", {}, "astar"),
        (Pancake(9), "gap", {}, "idastar"),
        (Pancake(9), "zero", {}, "astar"),
        (Tiles(4, 4), "manhattan", {"weight": 2}, "astar weight=2"),
        (Tiles(4, 4), "learned", {"batch_size": 1e2}, "astar batch_size=100"),
        (Tiles(4, 4), "manhattan", {"width": 7}, "beam width=7"),
        (Tiles(4, 4), "learned", {"bound": "manhattan"}, "focal bound=manhattan"),
        (Pancake(9), "learned", {"name": "focal"}, "focal bound=gap"),
        (Tiles(4, 4), "learned", {"name": "astar"}, "astar"),
    ],
)
def test_the_search_follows_from_what_was_given(domain, heuristic, given, label):
    assert choose("search", given, domain.identity | {"heuristic": heuristic}).label == label


def test_a_board_gets_tables_by_default_if_they_are_quick_and_strong():
    boards = [(3, 3), (2, 16), (5, 6), (3, 11), (2, 128)]
    names = [choose("heuristic", {}, facts_of(Tiles(*board))).name for board in boards]
    assert names == 3 * ["pdb"] + 2 * ["linear_conflict"]


def test_a_larger_board_gets_a_wider_beam():
    small, large = (choose("search", {}, Tiles(n, n).identity | {"heuristic": "learned"}) for n in (3, 5))
    assert small.name == large.name == "beam"
    assert small.options["width"] < large.options["width"]


@pytest.mark.parametrize("group", ["domain", "heuristic", "search"])
def test_every_option_names_a_target(group):
    needed = {"tiles": {"rows": 2, "cols": 3}, "graph": {"file": "g", "goal": "G"}, "file": {"path": "h"}}
    needed |= {"python": {"file": "p"}, "permutation": {"file": "p"}}
    for file in (files("conf") / group).iterdir():
        name = file.name.removesuffix(".yaml")
        assert choose(group, {"name": name, **needed.get(name, {})}, Tiles(3, 3).identity).name == name


def test_a_folder_of_the_users_adds_options(hstar, table):
    Path("my conf/domain").mkdir(parents=True)
    Path("my conf/domain/tiny.yaml").write_text(
        "{name: tiny, _target_: search.domains.pancake.Pancake, size: 3}"
    )
    hstar("distances domain=tiny out=o --config-dir", "my conf")
    assert [row["states"] for row in table("o/layers.csv")] == ["1", "2", "2", "1"]


@pytest.mark.parametrize(
    ("words", "absent"),
    [
        (["solve", "--help"], {"hydra", "numpy", "rich"}),
        (["solve", *EASY.split()], {"torch", "pandas", "matplotlib"}),
        (["distances", "store=s"], {"torch", "pandas", "matplotlib"}),
    ],
)
def test_heavy_libraries_are_imported_only_when_needed(tmp_path, words, absent):
    command = [sys.executable, "-X", "importtime", "-m", "experiments.cli", *words]
    process = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in process.stderr.splitlines()}
    assert "experiments.stages" in imported
    assert not imported & absent


def test_a_model_counts_by_its_calibration(tmp_path):
    (tmp_path / "model.safetensors").write_text("weights")
    choice = choose("heuristic", {"model": str(tmp_path)}, {})
    before = choice.settings
    (tmp_path / "manifest.json").write_text("a curve")
    assert choice.settings != before


@pytest.mark.parametrize(
    ("keys", "message"),
    [("search.wieght=2", "did you mean search.weight?"), ("search.weight=2 search.width=2", "no search has")],
)
def test_keys_are_checked_against_every_option_that_they_could_select(attempt, keys, message):
    assert message in attempt(f"solve instances=random:1 {keys}").err


@pytest.mark.parametrize(
    ("text", "key"),
    [("steps: []", "experiment.name"), ("{name: a, title: b, steps: [run: pdb]}", "steps.out")],
)
def test_an_experiment_that_lacks_a_key(attempt, tmp_path, text, key):
    (tmp_path / "mine/experiment").mkdir(parents=True)
    (tmp_path / "mine/experiment/own.yaml").write_text(text)
    assert f"{key} is missing" in attempt("reproduce --config-dir mine experiment=own").err
