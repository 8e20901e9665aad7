import csv
from pathlib import Path
from typing import NamedTuple

import pytest

from experiments.cli import run


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture(scope="session")
def store(tmp_path_factory):
    return tmp_path_factory.mktemp("store")


@pytest.fixture
def attempt(tmp_path, monkeypatch, capsys, store):
    """Runs a command in this process, in an empty folder. Its first argument is split at spaces."""
    monkeypatch.chdir(tmp_path)

    def attempt(command, *words):
        stage, *rest = command.split()
        status = run([stage, f"store={store}", f"data_dir={tmp_path / 'data'}", *rest, *words])
        return Outcome(status, *capsys.readouterr())

    return attempt


@pytest.fixture
def hstar(attempt):
    """Like `attempt`, for a command that must succeed. Returns what it printed."""

    def hstar(command, *words):
        outcome = attempt(command, *words)
        assert outcome.status == 0, outcome.err
        return outcome.out

    return hstar


@pytest.fixture(scope="session")
def table():
    def table(path):
        with Path(path).open(encoding="utf-8", newline="") as file:
            return list(csv.DictReader(file))

    return table


@pytest.fixture
def graph(tmp_path):
    """The keys of a graph on which A* must reopen a node, under h(B) = 5, to find the cost 6."""
    (tmp_path / "graph.csv").write_text("from,to,cost\nS,A,4\nS,B,1\nB,A,1\nA,G,4\nG,end,1\n")
    (tmp_path / "h.csv").write_text("node,h\nB,5\n")
    return "domain=graph domain.file=graph.csv domain.goal=G"


@pytest.fixture
def no_figures(monkeypatch):
    """Drawing them takes most of a small report's time."""
    monkeypatch.setattr("experiments.reporting.contents.drawings", lambda *_: ())
    monkeypatch.setattr("experiments.reporting.training.picture", lambda draw: None)
