"""After any history of edits and commands, a report holds what a fresh start gives, or a command refuses."""

import random
import shutil
from contextlib import suppress
from pathlib import Path

import pytest

from experiments.storage.results import Results

HEURISTIC = """
from constants import SCALE
from heuristics.formulas import manhattan
from search.heuristic import Heuristic
def own(domain):
    base = manhattan(domain)
    return Heuristic("own", domain, function=lambda states: SCALE * base(states) + {offset})
"""
BOARDS = [
    "1 2 3 4 5 6 0 7 8",
    "1 2 3 0 4 6 7 5 8",
    "4 1 3 7 2 6 0 5 8",
    "0 1 3 4 2 5 7 8 6",
    "2 4 3 1 6 8 7 5 0",
]
OF_ALL = ("heuristic", "seeds", "runs", "attempted", "solved", "mean_h")
OF_COMMON = ("mean_cost", "generated", "expanded")


class Researcher:
    def __init__(self, attempt, seed):
        self.attempt, self.random = attempt, random.Random(seed)
        self.out, self.seeds, self.weights = "runs/first", "0", "1"
        Path("conf/heuristic").mkdir(parents=True)
        Path("conf/heuristic/own.yaml").write_text("_target_: mine.own")
        for step in (self.edit_code, self.edit_constant, self.edit_input):
            step()

    def edit_code(self):
        Path("mine.py").write_text(HEURISTIC.format(offset=self.random.randrange(3)))

    def edit_constant(self):
        Path("constants.py").write_text(f"SCALE = {self.random.randrange(3)}")

    def edit_input(self):
        Path("boards.txt").write_text("\n".join(self.random.sample(BOARDS, 2)))

    def change_key(self):
        self.weights = self.random.choice(["1", "2", "1,2"])

    def add_seed(self):
        self.seeds = ",".join(map(str, range(min(self.seeds.count(",") + 2, 3))))

    def rename(self):
        old, self.out = self.out, f"runs/{self.random.random()}"
        with suppress(FileNotFoundError):
            shutil.move(old, self.out)

    def run(self, *more):
        keys = f"seed={self.seeds} search.weight={self.weights} instances=boards.txt threads=1 out={self.out}"
        return self.attempt(f"solve -m -cd conf heuristic=own search=astar {keys}", *more)

    def overwrite(self):
        assert self.run("overwrite=true").status == 0

    def interrupt(self):
        rows, add = iter(range(self.random.randrange(4))), Results.add

        def counted(*arguments):
            if next(rows, None) is None:
                raise KeyboardInterrupt
            add(*arguments)

        with pytest.MonkeyPatch.context() as patch, suppress(KeyboardInterrupt):
            patch.setattr(Results, "add", counted)
            self.run(*self.random.choice([[], ["overwrite=true"]]))


@pytest.mark.parametrize("seed", range(8))
def test_a_report_is_that_of_a_fresh_start(attempt, hstar, table, no_figures, seed):
    def report(runs):
        hstar(f"report runs={runs} threads=1")
        return {row["config"]: row for row in table(f"{runs}/summary.csv")}

    user = Researcher(attempt, seed)
    edits = [user.edit_code, user.edit_constant, user.edit_input, user.change_key, user.add_seed, user.rename]
    for _ in range(5):
        user.random.choice([user.run, user.run, user.overwrite, user.interrupt])()
        user.random.choice(edits)()
    if (last := user.run()).status:
        assert "was made with other settings" in last.err
        user.overwrite()
    found = report("runs")
    user.out = "fresh"
    assert user.run().status == 0
    # Rows of earlier settings, in folders that the last command did not use, stand apart from these.
    # Where one of them was stopped, the table's means are over fewer instances, and it says so.
    for method, expected in report("fresh").items():
        names = [*OF_ALL, *OF_COMMON * (found[method]["common"] == expected["common"])]
        assert [found[method][name] for name in names] == [expected[name] for name in names]
