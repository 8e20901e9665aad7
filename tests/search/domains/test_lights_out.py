"""Lights Out against a plain-Python board, published counts and DeepCubeA's set."""

import csv
import json
from collections import Counter
from functools import cache
from itertools import product

import numpy as np
import pytest

from heuristics.exact import exact, layer_counts
from heuristics.pdb import pattern_database
from search.algorithms.ida_star import ida_star
from search.domains.lights_out import LightsOut
from search.domains.lights_out.light_chasing import quiet_patterns
from search.errors import InputError
from tests.oracle import DATA, dijkstra, needs_data


@cache
def crosses(size):
    """Each press as a set of bits."""
    places = list(product(range(size), repeat=2))
    return [
        sum(1 << r * size + c for r, c in places if abs(r - row) + abs(c - col) <= 1) for row, col in places
    ]


def pressed(size, state, cells):
    board = sum(int(light) << cell for cell, light in enumerate(state))
    for cell in cells:
        board ^= crosses(size)[cell]
    return board


def test_every_4x4_board_has_its_true_distance_and_solvability():
    domain = LightsOut(4)
    truth = dijkstra(0, lambda board: [(board ^ cross, 1) for cross in crosses(4)])
    boards = np.arange(2**16)[:, None] >> np.arange(16) & 1
    assert exact(domain)(boards).tolist() == [truth.get(board, np.inf) for board in range(2**16)]
    assert all((domain.why_unsolvable(boards[b]) is None) == (b in truth) for b in range(0, 2**16, 7))
    assert layer_counts(domain) == sorted(Counter(truth.values()).items())
    drawn = Counter((domain.random_states(100_000, np.random.default_rng(0)) @ 2 ** np.arange(16)).tolist())
    assert drawn.keys() == truth.keys() and max(drawn.values()) < 55  # 24 are expected of each


def test_a_pattern_table_holds_the_distances_of_its_cells_alone():
    pattern = [0, 1, 2, 4, 5, 6, 9]
    mask = sum(1 << cell for cell in pattern)
    truth = dijkstra(0, lambda board: [((board ^ cross) & mask, 1) for cross in crosses(4)])
    states = LightsOut(4).random_states(200, np.random.default_rng(0))
    values = pattern_database(LightsOut(4), [pattern])(states)
    assert values.tolist() == [truth[pressed(4, state, ()) & mask] for state in states]


@pytest.mark.parametrize("size", [5, 14])
def test_ida_star_goes_straight_to_the_least_of_all_solutions(size):
    domain, quiet = LightsOut(size), quiet_patterns(size)
    sums = np.array(list(product((0, 1), repeat=len(quiet)))) @ quiet % 2
    assert len(sums) == {5: 4, 14: 16}[size]  # OEIS A075462
    assert not any(pressed(size, domain.goal, np.flatnonzero(presses)) for presses in sums)
    for state in domain.random_states(20, np.random.default_rng(size)):
        result = ida_star(domain, exact(domain), state)
        assert pressed(size, state, result.actions) == 0
        presses = np.bincount(result.actions, minlength=size * size)
        assert result.cost == result.lower_bound == (sums ^ presses).sum(axis=1).min() == result.expanded
        assert size > 5 or result.generated <= 25  # presses are tried in one order only


def test_states_are_read_with_or_without_spaces_and_bad_ones_are_refused():
    domain = LightsOut(2)
    for text in ("0110", "01 10", "0 1 1 0", "[[0, 1], [1, 0]]"):
        assert domain.parse(text).tolist() == [0, 1, 1, 0]
    for text, cause in {"011": "4 lights, not 3", "0 1 2 0": "not 2", "01x0": "whole number"}.items():
        with pytest.raises(InputError, match=cause):
            domain.parse(text)
    with pytest.raises(InputError, match="1 to 64 cells"):
        LightsOut(65)
    with pytest.raises(InputError, match=r"2\^32 solutions"):
        exact(LightsOut(39))


@needs_data
def test_the_5x5_layers_are_the_published_ones():
    counts = json.loads((DATA / "layer-counts.json").read_text())["lightsout-5x5"]["counts"]
    assert layer_counts(LightsOut(5)) == list(enumerate(counts))


@needs_data
def test_the_formula_gives_the_optima_of_deepcubeas_set():
    domain = LightsOut(7)
    rows = list(csv.DictReader((DATA / "deepcubea-lightsout7.csv").read_text().splitlines()))
    states = np.array([domain.parse(row["state"]) for row in rows])
    assert exact(domain)(states).tolist() == [int(row["optimal"]) for row in rows]
