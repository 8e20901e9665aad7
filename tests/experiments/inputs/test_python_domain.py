"""The example of docs/python-domain.md, and what happens when a user edits it."""

import os
import subprocess
import sys
from collections import Counter

import pytest

from experiments.inputs.domains.python_domain import load_domain
from heuristics.learned import learned
from search.errors import InputError
from tests.manual import ROOT, saved
from tests.oracle import dijkstra

HANOI = saved("docs/python-domain.md")["hanoi.py"]
MOVE = "    state[top(state, source)] = target"


def save(folder, old="", new=""):
    assert old in HANOI
    (folder / "hanoi.py").write_text(HANOI.replace(old, new))
    return folder / "hanoi.py"


def hanoi_moves(state):
    for disc, peg in enumerate(state):
        if peg not in state[:disc]:
            for target in {0, 1, 2, 3} - {peg, *state[:disc]}:
                yield (*state[:disc], target, *state[disc + 1 :]), 1


def test_the_documented_example_gets_every_stage_and_keeps_its_model(hstar, table, tmp_path):
    original = load_domain(save(tmp_path))
    for command in (
        "distances",
        "solve state=0,0,0,0,0,0 out=runs/tower",
        "train train.steps=2 model.width=128 model.hidden=16 model.calibrate=false out=runs/hanoi",
        "evaluate heuristic.model=runs/hanoi/model",
    ):
        hstar(f"{command} domain=python domain.file=hanoi.py threads=1")
    truth = Counter(dijkstra((3,) * 6, hanoi_moves).values())
    (layers,), (quality,) = tmp_path.rglob("layers.csv"), tmp_path.rglob("quality.csv")
    assert {int(row["distance"]): int(row["states"]) for row in table(layers)} == truth
    (result,) = table("runs/tower/results.csv")
    assert result["cost"] == result["lower_bound"] == "17"  # Frame and Stewart's number for six discs
    assert table(quality)[0]["states"] == "4096"

    commented = save(tmp_path, "def legal(state, action):", '# Note\ndef legal(\n state, action):\n    "Doc"')
    commented.write_bytes(b"\xef\xbb\xbf" + commented.read_bytes().replace(b"\n", b"\r\n"))
    assert load_domain(commented, discs=6).identity == original.identity
    renamed, model = load_domain(save(tmp_path, '"ABCD"', '"abcd"')), tmp_path / "runs/hanoi/model"
    assert renamed.identity != original.identity
    assert learned(renamed, model)([[0] * 6]) == learned(original, model)([[0] * 6])
    with pytest.raises(InputError, match=r"is a model of hanoi discs=6 \(\w+\), not of"):
        learned(load_domain(save(tmp_path, "peg != 3", "peg == 0")), model)


def test_an_edit_to_an_imported_constant_reaches_the_code_and_the_identity(tmp_path):
    (tmp_path / "ring.py").write_text(
        "import limits\nfrom search.domains.puzzle import Puzzle\n"
        "def turn(state, action):\n    state[0] = (state[0] + limits.STEP) % 9\n"
        "def make_domain():\n    return Puzzle(goal=[0], values=9, moves=1, apply=turn)\n"
    )
    script = (
        "from pathlib import Path\nfrom experiments.inputs.domains.python_domain import *\n"
        "probe = Probe(load_domain(Path('ring.py')))\n"
        "print(probe.moves(probe.rows([[0]], '')).rows[0, 0], probe.domain.identity['rules_digest'])"
    )

    def run(step):
        (tmp_path / "limits.py").write_text(f"STEP = {step}\n")
        command, environment = [sys.executable, "-c", script], os.environ | {"PYTHONPATH": str(ROOT)}
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True).split()

    # The digests are pinned, since a change to them would refuse the models that users have trained.
    assert [run(1), run(2)] == [["1", "0df99b04e8dae773"], ["2", "1f9f6e6f9ae01bc8"]]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (MOVE, MOVE.replace("top", "tpo"), "'tpo' is not defined"),
        (MOVE, "    state[:] = state.copy()", "cannot make or return an array"),
        ("def away(state):", "def away(state)", "SyntaxError"),
        ("def away(state):", "def away(state, peg):", "away must take (state)"),
        ("        goal=[3] * discs,", "        goal=[3] * disks,", "NameError"),
    ],
)
def test_a_mistake_is_reported_in_two_lines_with_its_place(attempt, tmp_path, old, new, cause):
    path = save(tmp_path, old, new)
    status, _, err = attempt("solve domain=python domain.file=hanoi.py state=0,0,0,0,0,0")
    assert status == 1 and cause in err and len(err.splitlines()) == 2
    assert f"{path.name}, line {HANOI.splitlines().index(old) + 1}: " in err


def test_bad_keys_and_a_failed_check_exit_with_their_cause(attempt, tmp_path):
    save(tmp_path, "MOVES.index((b, a))", "MOVES.index((a, b))")
    command = "check domain=python domain.file=hanoi.py"
    assert "did you mean domain.discs?" in attempt(command, "domain.disks=3").err
    assert "domain.discs must be a whole number" in attempt(command, "domain.discs=many").err
    status, out, err = attempt(command)
    assert status == 1 and "failed the check of inverses" in err and "from `3 3 3 3 3 3`" in out


def test_a_wrong_inverse_stops_every_stage_and_a_one_way_puzzle_can_be_checked(attempt, tmp_path):
    save(tmp_path, "MOVES.index((b, a))", "MOVES.index((a, b))")
    status, _, err = attempt("solve domain=python domain.file=hanoi.py state=0,0,0,0,0,0")
    assert status == 1 and "fails the check of inverses: action 9 from `3 3 3 3 3 3`" in err
    save(tmp_path, "inverse=[MOVES.index((b, a)) for a, b in MOVES],", "")
    assert attempt("check domain=python domain.file=hanoi.py domain.discs=3").status == 0
