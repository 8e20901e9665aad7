"""A listed optimum is compared exactly, and is not believed against the evidence."""

from math import inf, nan
from pathlib import Path

import pytest

from experiments.api import Lab
from experiments.inputs.formats import at_optimum, refuted


def test_whole_costs_compare_exactly():
    costs, listed = [2000000001, 10**15 + 3, 0.1 + 0.7, 3.414, nan], [2e9, 10**15 + 1, 0.8, 3.41, nan]
    assert at_optimum(costs, listed, None).tolist() == [False, False, True, False, False]
    assert at_optimum(3.414, 3.41, 0.005)


@pytest.mark.parametrize(
    ("optimal", "tolerance", "cost", "lower_bound", "wrong"),
    [
        (5, nan, 7, 3, False),
        (5, nan, 4, 0, True),
        (5, None, nan, 6, True),
        (5, 1, 4, 4, False),
        (5, nan, nan, inf, True),
        (inf, nan, nan, inf, False),
        (inf, nan, 9, 0, True),
        (nan, nan, 4, 4, False),
        (10**15 + 1, nan, 10**15, 0, True),
    ],
)
def test_what_refutes_a_listed_optimum(optimal, tolerance, cost, lower_bound, wrong):
    assert refuted(optimal, tolerance, cost, lower_bound) == wrong


def test_solve_names_refuted_rows_and_leaves_them_out(hstar, graph):
    Path("set.csv").write_text("id,state,optimal\nhigh,S,9\nlow,A,3\nright,B,5\nnone,end,1\n")
    out = hstar(f"solve {graph} instances=set.csv threads=1")
    assert "1 of 1 at the listed optimum" in out and "id right" not in out
    assert "id high lists 9, but a solution costs 6" in out
    assert "id low lists 3, but the optimum is at least 4" in out
    assert "id none lists 1, but it is unsolvable" in out


def test_one_more_in_two_billion_is_not_the_optimum(hstar):
    Path("g.csv").write_text("from,to,cost\nS,G,2000000001\nS,A,1000000000\nA,G,1000000000\n")
    Path("set.csv").write_text("state,optimal\nS,2000000000\nG,0\n")
    out = hstar("solve domain=graph domain.file=g.csv domain.goal=G search=greedy instances=set.csv")
    assert "1 proved optimal, 1 of 2 at the listed optimum" in out


def test_two_more_in_a_quadrillion_is_not_proved_optimal(hstar, store):
    Path("g.csv").write_text(f"from,to,cost\nS,G,{10**15 + 3}\nS,A,{10**15}\nA,G,1\n")
    out = hstar("solve domain=graph domain.file=g.csv domain.goal=G search=greedy state=S")
    assert f"cost {10**15 + 3}, the optimum is at least {10**15}" in out
    lab = Lab({"name": "graph", "file": "g.csv", "goal": "G"}, store=store, threads=1)
    assert lab.solve(state="S")[["cost", "lower_bound"]].to_numpy().tolist() == [[10**15 + 1] * 2]
