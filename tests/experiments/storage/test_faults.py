"""Kills, altered files, and the work that earlier versions stored."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from experiments.storage.store import Store
from search.errors import InputError

SOLVE = "solve domain=puzzle8 heuristic=pdb heuristic.partition=4-4 instances=set.csv out=runs/solve"
SOLVE += " threads=1 store=store"


@pytest.fixture
def stored(attempt, no_figures):
    """Written by release 0.1.0. stored/README.md has the commands."""
    shutil.copytree(Path(__file__).parents[1] / "stored/9868e97", ".", dirs_exist_ok=True)


def edit(path, old, new):
    assert old in Path(path).read_text()
    Path(path).write_text(Path(path).read_text().replace(old, new))


def test_broken_stages_end_as_unbroken_ones(tmp_path):
    command = [sys.executable, "-m", "tests.experiments.breaking", tmp_path, "2", "0", "pdb", "solve"]
    out = subprocess.check_output(command, cwd=Path(__file__).parents[3], text=True)
    assert out.count("kill_at_a_write") >= 1


def test_stored_results_and_tables_open_whole(stored, hstar, table):
    rows, tables = table("runs/solve/results.csv"), set(Path("store").rglob("table.npy"))
    assert "hstar's code has changed since: it was 0.1.0+9868e97" in (out := hstar(SOLVE))
    assert "Keeping 3 of 3" in out and table("runs/solve/results.csv") == rows
    before = table("runs/summary.csv")
    hstar("report")
    for old, new in zip(before, table("runs/summary.csv"), strict=True):
        names = [
            name for name in old if name != "config" and not name.endswith("_ci")
        ]  # those were too narrow
        assert old.keys() <= new.keys() and [new[name] for name in names] == [old[name] for name in names]
    assert [row["seeds_used"] for row in before if row["heuristic"] == "learned"] == ["2", "2"]
    for entry in Store(Path("store")).entries():
        assert Store(Path("store")).table(entry.manifest["spec"], pytest.fail)[0].size in (11, 360, 15120)
    hstar(f"{SOLVE} out=again")
    assert [row["h"] for row in table("again/results.csv")] == [row["h"] for row in rows]
    assert set(Path("store").rglob("table.npy")) == tables and len(tables) == 5


def test_a_table_that_the_release_stored_under_a_wrong_key_is_not_trusted(stored, hstar):
    solve = "solve domain=python domain.file=tolls.py domain.toll=2 heuristic=exact state=5 limits.nodes=1"
    assert "the optimum is at least 10\n" in hstar(solve, "store=store")


def test_an_altered_row_is_refused_and_solved_again(stored, hstar, attempt, table):
    hstar(SOLVE)
    edit("runs/solve/results.csv", "solved,31", "solved,29")
    assert "results.csv is damaged at line 4" in attempt("report").err
    assert "Keeping 2 of 3" in hstar(SOLVE)
    assert [row["cost"] for row in table("runs/solve/results.csv")] == ["1", "", "31"]


def test_an_altered_output_or_manifest_is_not_trusted(hstar, attempt):
    hstar(command := "evaluate -m heuristic=manhattan seed=0,1 out=runs")
    whole = Path("runs/seed=0/quality.csv").read_text()
    edit("runs/seed=0/quality.csv", "181440", "181441")
    assert "quality.csv is damaged" in attempt("report").err
    hstar(command)
    assert Path("runs/seed=0/quality.csv").read_text() == whole
    edit("runs/seed=0/evaluate.run.json", '"admissible": true', '"admissible": false')
    assert "evaluate.run.json is damaged" in attempt("report").err


def test_a_newer_table_is_refused_by_its_format_and_kept(stored):
    path = next(Path("store").rglob("manifest.json"))
    edit(path, '"format": 1', '"format": 2')
    with pytest.raises(InputError, match="has format 2"):
        Store(Path("store")).table(json.loads(path.read_text())["spec"], pytest.fail)
    assert path.with_name("table.npy").exists()
