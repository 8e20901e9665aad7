"""Goals through the stages: of a run, and of each row of a file."""

from pathlib import Path

import numpy as np
import pytest

from experiments.api import Lab
from heuristics.learned import SHIPPED
from search.errors import InputError
from tests.oracle import slide

SPIRAL, START, USUAL = "1 2 3 8 0 4 7 6 5", "1 8 2 6 7 0 5 4 3", "1 2 3 4 5 6 7 8 0"
NEAR = "1 2 3 4 5 6 0 7 8"
PAIRS = f"id,state,goal\na,{START},{SPIRAL}\nb,{NEAR},{NEAR}\nc,{NEAR},\nd,{START},{USUAL}\n"
TOPSPIN = "goal: {}\ngenerators:\n  a: (0 3)(1 2)\n  b: (1 4)(2 3)\n  c: {}\n"


@pytest.fixture
def lab(attempt, store):
    return lambda domain="puzzle8": Lab(domain, store=store, threads=1)


def test_the_goal_of_a_run(hstar, attempt, table):
    assert "cost 13, proved" in hstar(
        "solve domain=puzzle8 out=run", f"domain.goal={SPIRAL}", f"state={START}"
    )
    [row] = table("run/results.csv")
    assert (row["state"], row["goal"]) == (START, SPIRAL)
    hstar("solve instances=random:2 out=set", f"domain.goal={SPIRAL}")
    assert "domain.goal was" in attempt("solve instances=random:2 out=set domain.goal=123405678").err
    assert "blank_first" in attempt("solve domain=puzzle15 instances=korf100 domain.goal=blank_at_5").err
    typed = "domain.goal=" + ",".join(map(str, [0, 2, 1, *range(3, 16)]))
    assert "is for puzzle15" in attempt("solve domain=puzzle15 instances=korf100", typed).err


def test_a_goal_for_each_row(hstar, lab, table, no_figures):
    Path("set.csv").write_text(PAIRS)
    results = lab().solve(instances="set.csv", out="runs/a")
    assert results.cost.tolist()[:3] == [13, 0, 2] and results.status[3] == "unsolvable"
    for row in results[:3].fillna({"moves": ""}).itertuples():
        state = tuple(map(int, row.state.split()))
        for letter in row.moves:
            state = slide(state, 3, letter)
        assert " ".join(map(str, state)) == row.goal
    assert "Keeping 4 of 4" in hstar("solve instances=set.csv out=runs/a")
    quality = lab().evaluate(heuristic="exact", instances="runs/a/instances.csv", first=3)
    assert (quality.mae[0], quality.mean_true[0]) == (0, 5)
    hstar("report runs=runs/a out=report")
    assert float(table("report/summary.csv")[0]["mean_cost"]) == 5
    Path("set.csv").write_text(PAIRS.replace(SPIRAL, "8 7 6 5 0 4 3 2 1"))
    with pytest.raises(InputError, match="other settings"):
        lab().solve(instances="set.csv", out="runs/a")


@pytest.mark.parametrize("header", ["start,goal", "Initial State;Goal State", "state,target"])
def test_other_names_of_the_columns(lab, header):
    Path("set.csv").write_text(f"{header}\n{START}{';' if ';' in header else ','}{SPIRAL}\n")
    assert lab().solve(instances="set.csv").cost.tolist() == [13]


def test_queries_on_a_graph_and_a_grid(lab):
    Path("roads.csv").write_text("from,to,cost\na,b,2\nb,c,3\na,c,7\n")
    Path("set.csv").write_text("source,target\na,c\na,b\nc,a\n")
    results = lab({"name": "graph", "file": "roads.csv"}).solve(instances="set.csv")
    assert results.cost.tolist()[:2] == [5, 2] and results.status[2] == "unsolvable"
    Path("m.map").write_text("type octile\nheight 2\nwidth 3\nmap\n...\n.@.\n")
    Path("set.csv").write_text("state,goal\n0 1,2 1\n0 0,2 0\n")
    assert lab({"name": "grid", "file": "m.map"}).solve(instances="set.csv").cost.tolist() == [4, 2]


def test_a_bad_goal_is_named(attempt):
    Path("set.csv").write_text(f"state,goal\n{NEAR},{USUAL}\n{NEAR},1 2 3\n")
    assert "line 3: the goal: a state of" in attempt("solve instances=set.csv").err
    assert "domain.goal: a state of" in attempt("solve instances=random:1 domain.goal=1,2,3").err
    Path("set.csv").write_text(f"state,goal,target\n{NEAR},{USUAL},{NEAR}\n")
    assert "is not read" in attempt("solve instances=set.csv").err


def test_a_function_with_the_typed_goal_in_it_is_refused(lab):
    spiral = lab({"name": "puzzle8", "goal": [[1, 2, 3], [8, 0, 4], [7, 6, 5]]})
    typed = np.array(SPIRAL.split(), int)
    with pytest.raises(InputError, match="is for another goal"):
        spiral.solve(state=START, heuristic=lambda states: (states != typed).sum(axis=1) // 2)
    misplaced = lambda states: (spiral.domain.as_typed(states) != typed).sum(axis=1) // 2  # noqa: E731
    assert spiral.solve(state=START, heuristic=misplaced).cost[0] == 13


def test_a_model_serves_a_rotated_goal_and_says_what_else_differs(hstar, attempt):
    Path("p.yaml").write_text(TOPSPIN.format("3 4 5 1 2", "(0 1)"))
    keys = "domain=permutation domain.file=p.yaml threads=1"
    hstar(f"train {keys} train.steps=2 model.width=128 model.calibrate=false out=t")
    solve = f"solve {keys} heuristic.model=t/model search.width=200 state=a,b"
    assert "cost 2" in hstar(solve, "domain.goal=3 4 5 1 2")
    assert "solved" in hstar(solve, "domain.goal=4 5 1 2 3")
    Path("p.yaml").write_text(TOPSPIN.format("5 1 2 3 4", "(0 1)"))
    assert "cost 2" in hstar(solve)
    Path("p.yaml").write_text(TOPSPIN.format("5 1 2 3 4", "(0 2)"))
    assert "trained with other generators. To train one" in attempt(solve).err
    assert (
        "with rows 3, not 2"
        in attempt(
            "solve domain=tiles domain.rows=2 domain.cols=3 instances=random:1",
            f"heuristic.model={SHIPPED / 'puzzle8'}",
        ).err
    )
