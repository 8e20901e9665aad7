import subprocess
import sys
from pathlib import Path

import pytest

from experiments import CONF
from experiments.config.loader import read_conf
from experiments.stages.catalogue import COMPONENTS
from search.user_code.loading import load_target
from tests.experiments.configs import resolve
from train.signatures import keys_of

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


@pytest.mark.parametrize(
    "command",
    [f"solve {EASY} train.seconds=1", "evaluate limits.nodes=1", "evaluate shard=1/2", "train heuristic=pdb"],
)
def test_a_key_that_the_stage_would_ignore_is_refused(attempt, command):
    status, _, err = attempt(command)
    assert status == 1 and "does not use" in err and not list(Path().iterdir())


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
    ("words", "label"),
    [
        ("domain=puzzle15 heuristic=manhattan", "idastar"),
        ("domain=puzzle15 heuristic=misplaced", "astar"),
        ("domain=pancake heuristic=gap", "idastar"),
        ("domain=pancake heuristic=zero", "astar"),
        ("domain=puzzle15 heuristic=manhattan search.weight=2", "astar weight=2"),
        ("domain=puzzle15 heuristic=learned search=astar search.batch_size=1e2", "astar batch_size=100"),
        ("domain=puzzle15 heuristic=manhattan search.width=7", "beam width=7"),
        ("domain=puzzle15 heuristic=learned search.bound=manhattan", "focal bound=manhattan"),
        ("domain=pancake heuristic=learned search=focal", "focal bound=gap"),
        ("domain=puzzle15 heuristic=learned search=astar", "astar"),
        ("domain=puzzle15 heuristic=learned", "bwas weight=2 batch_size=5000 taper=1.5"),
        ("domain=puzzle15 heuristic=learned search=bwas search.taper=0", "bwas weight=2 batch_size=5000"),
        ("domain=pancake heuristic=learned", "bwas"),
        ("domain=puzzle15 heuristic=learned search.width=7", "beam width=7 taper=1.5"),
        ("domain=puzzle15 search.guide=learned", "idastar guide=learned"),
        ("domain=puzzle15 heuristic=learned search=beam", "beam width=5000 taper=1.5"),
        ("domain=puzzle15 heuristic=learned search=beam search.taper=0", "beam width=5000"),
        ("domain=puzzle15 heuristic=manhattan search=beam", "beam width=4096"),
    ],
)
def test_the_search_follows_from_what_was_given(words, label):
    assert resolve(words)["search"].label == label


def test_a_board_gets_tables_by_default_if_they_are_quick_and_strong():
    boards = [(3, 3), (2, 16), (5, 6), (3, 11), (2, 128)]
    names = [resolve(f"domain=tiles domain.rows={r} domain.cols={c}")["heuristic"].name for r, c in boards]
    assert names == 3 * ["pdb"] + 2 * ["linear_conflict"]


@pytest.mark.parametrize(
    "file", [file for group in COMPONENTS for file in sorted(CONF.glob(f"{group}/*.yaml"))]
)
def test_an_options_file_has_a_comment_and_lists_the_keys_of_its_target(file):
    listed = read_conf(f"{file.parent.name}/{file.stem}", False)
    keys, group = listed.keys() - {"_target_"}, file.parent.name
    known = keys_of(group, load_target(listed["_target_"]))
    assert file.read_text().startswith("# ")
    assert keys <= known.keys() if listed["_target_"].startswith("torch.") else keys >= known.keys()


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
    (tmp_path / "manifest.json").write_text("a curve")
    before = resolve(f"heuristic.model={tmp_path}")["heuristic"].settings
    (tmp_path / "manifest.json").write_text("another")
    assert resolve(f"heuristic.model={tmp_path}")["heuristic"].settings != before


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
