"""A user's wrong bound, ranking or patterns are refused with a counterexample."""

from pathlib import Path

import numpy as np
import pytest

from experiments.api import Lab
from experiments.inputs.domains.python_domain import load_domain
from heuristics.exact import exact, layer_counts
from heuristics.pdb import pattern_database
from search.checking import table_checks
from search.domain import Ranking
from search.domains.puzzle import Puzzle
from search.errors import InputError
from search.jit import hook
from tests.manual import saved

DIALS = """
from search.domains.puzzle import Puzzle
def apply(state, action):
    state[action // 2] = (state[action // 2] + (1 if action % 2 == 0 else 39)) % 40
def bound(state):
    total = 0
    for value in state:
        total += min(value, 40 - value)
    return total + (30 if state[0] == 17 and state[1] == 20 else 0)
def make_domain(undo: bool = True):
    inverse = [1, 0, 3, 2, 5, 4] if undo else None
    return Puzzle(goal=[0, 0, 0], values=40, moves=6, inverse=inverse, apply=apply, bound=bound)
"""
# The discs outside the pattern stand on the goal's peg, where small ones block it.
PATTERNS = """
from search.domain import Ranking
from search.jit import hook

class Hanoi(Puzzle):
    pattern_items = range(6)

    def pattern_ranking(self, pattern):
        @hook
        def rank(data, state):
            number = 0
            for disc in pattern:
                number = number * 4 + state[disc]
            return number

        @hook
        def unrank(data, number, state):
            state[:6] = 3
            for i in range(len(pattern) - 1, -1, -1):
                state[pattern[i]] = number % 4
                number //= 4

        return Ranking(4 ** len(pattern), rank, unrank)

Puzzle = Hanoi
"""


def test_a_bound_that_overestimates_far_from_the_goal(attempt, store):
    Path("dials.py").write_text(DIALS)
    cause = "it is 67 for `17 20 0`, which reaches the goal at cost 37"
    command = "solve domain=python domain.file=dials.py threads=1"
    assert cause in attempt(command, "state=1,1,1").err
    status, _, err = attempt(command, "state=17,20,0", "domain.undo=false")  # only its solution can tell
    assert status == 1 and cause in err
    with pytest.raises(InputError, match=cause):
        Lab(load_domain(Path("dials.py"), undo=False), store=store, threads=1).solve(state="17,20,0")


def test_patterns_that_moves_do_not_treat_alike(attempt, store):
    Path("hanoi.py").write_text(saved("docs/python-domain.md")["hanoi.py"] + PATTERNS)
    command = "solve domain=python domain.file=hanoi.py heuristic=pdb state=0,0,0,0,0,0 threads=1"
    status, _, err = attempt(command, "heuristic.partition=[[2,3,4,5]]")
    assert status == 1 and "pattern_ranking([2, 3, 4, 5])" in err and "is solvable, but" in err
    with pytest.raises(InputError, match="is solvable, but"):
        Lab(load_domain(Path("hanoi.py")), store=store).heuristic("pdb", partition=[[2, 3, 4, 5]])
    assert "cost 17, proved optimal" in attempt(command, "heuristic.partition=[[0,1,2,3]]").out


def turn(state, action):
    if state[0] < 200:
        state[0] = (state[0] + (1 if action else 199)) % 200


@hook
def look_up(data, row):
    return data[1][row[0]]


@hook
def first_with(data, number, row):
    row[0] = data[2][number]


def ring(numbers, size=201):
    """200 places and one that is apart, whose ranking and only pattern give them these numbers."""
    domain = Puzzle(goal=[0], values=201, moves=2, inverse=[1, 0], apply=turn)
    domain.data += (np.array(numbers), np.array([[*numbers, n].index(n) % 201 for n in range(size)]))
    domain.ranking = domain.pattern_ranking = lambda *pattern: Ranking(size, look_up, first_with)
    return domain


@pytest.mark.parametrize("most", [table_checks.MOST_STATES, 8], ids=["whole", "beyond the sample"])
def test_wrong_numbers_are_found_however_far_they_lie(monkeypatch, most):
    def nearest(domain, most):
        nodes = everything(domain)
        return nodes[: most + 1]

    everything = table_checks.backward_distances
    monkeypatch.setattr(table_checks, "backward_distances", nearest)
    monkeypatch.setattr(table_checks, "_MOST_CELLS", 8 * most)
    right = list(range(201))
    assert layer_counts(ring(right))[-1] == (100, 1)
    assert pattern_database(ring(right), [[0]])([[70], [200]]).tolist() == [70, 0]
    with pytest.raises(InputError, match="`90` has rank 89"):
        exact(ring([*right[:90], 89, *right[91:]]))
    with pytest.raises(InputError, match="outside"):
        exact(ring([*right[:90], 5000, *right[91:]]))
    with pytest.raises(InputError, match=r"not admissible|not consistent"):
        pattern_database(ring([*right[:150], 100, *right[151:]]), [[0]])
