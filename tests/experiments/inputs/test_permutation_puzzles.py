import itertools
import math
from collections import Counter

import numpy as np
import pytest

from experiments.inputs.domains.permutations import read_puzzle
from heuristics.exact import distance_table
from heuristics.pdb import pattern_database
from search.domains.permutation_puzzle import PermutationPuzzle
from search.errors import InputError
from search.structures.permutation_group import PermutationGroup
from tests.oracle import dijkstra

# Two orbits that share a colour. Colours that YAML would take for booleans stay text.
RINGS = """\
goal: [N, N, Y, on, Y, Y, N, off, off]
generators:
  a: (0 1 2 3 4)(5 6)
  b: [[0, 2], [6, 7, 8]]
"""


@pytest.fixture
def puzzle_of(tmp_path):
    def puzzle_of(text):
        (tmp_path / "puzzle.yaml").write_bytes(text.encode())
        return read_puzzle(tmp_path / "puzzle.yaml")

    return puzzle_of


def distances(goal, moves):
    return dijkstra(tuple(goal), lambda state: [(tuple(state[i] for i in move), 1) for move in moves])


def test_distances_tables_and_random_states_with_repeated_colours(puzzle_of):
    puzzle = puzzle_of(RINGS)
    moves, goal = puzzle.moves.values(), puzzle.goal.tolist()
    truth = distances(goal, moves)
    (states, found), *_ = distance_table(puzzle).batches()
    assert dict(zip(map(tuple, states.tolist()), found, strict=True)) == truth
    blurred = [[value if value in (0, 3) else 1 for value in state] for state in [goal, *states.tolist()]]
    abstract = distances(blurred[0], moves)
    heuristic = pattern_database(puzzle, [[0, 3]])
    assert heuristic(states).tolist() == [abstract[tuple(state)] for state in blurred[1:]]
    draws = Counter(map(tuple, puzzle.random_states(200 * len(truth), np.random.default_rng(0)).tolist()))
    assert draws.keys() == truth.keys()
    assert 140 < min(draws.values()) <= max(draws.values()) < 260
    stray = puzzle.parse("off off Y on Y Y N N N")
    assert "piece off" in puzzle.why_unsolvable(stray)
    assert heuristic(stray[None]) < np.inf


@pytest.mark.parametrize("seed", range(20))
def test_solvability_is_decided_when_the_colours_differ(seed):
    rng, generators = np.random.default_rng(seed), {}
    while len(generators) < 2:
        move, some = np.arange(6), rng.permutation(6)[: rng.integers(2, 7)]
        move[some] = rng.permutation(some)
        generators |= {tuple(move): None} if (move != np.arange(6)).any() else {}
    puzzle = PermutationPuzzle("ABCDEF", dict(zip("xy", generators, strict=True)))
    solvable = {p for p in itertools.permutations(range(6)) if not puzzle.why_unsolvable(np.array(p))}
    assert solvable == distances(range(6), generators).keys()
    assert puzzle.group.order == len(solvable)


def test_the_orders_of_known_groups():
    mathieu = [np.roll(range(11), 1), [0, 1, 6, 9, 5, 3, 10, 2, 8, 4, 7]]
    topspin = [np.roll(range(21), 1), [3, 2, 1, 0, *range(4, 21)]]
    swaps = [np.arange(40) ^ (np.arange(40) // 2 == pair) for pair in range(20)]
    orders = [PermutationGroup(np.array(moves, np.uint8)).order for moves in (mathieu, topspin, swaps)]
    assert orders == [7920, math.factorial(21) // 2, 2**20]


def test_every_spelling_gives_the_same_puzzle(puzzle_of):
    files = [
        "goal: RGGB\ngenerators: {t: (0 1 2)}",
        "\ufeffgoal: R G G B  \r\n\r\ngenerators:\r\n  t: [2, 0, 1, 3] # a turn\r\n",
        "goal: [R, G, G, B]\ncount_from: 1\ngenerators:\n  t: (1,2,3)(4)",
        "goal: RGGB\ninverses: given\ngenerators:\n  t: [[0, 1, 2]]\n  t': 1 2 0 3",
    ]
    puzzle, *others = map(puzzle_of, files)
    assert all(other.identity == puzzle.identity for other in others)
    assert {puzzle.format(puzzle.parse(text)) for text in ("t", "t\u2019 t'", "GRGB", "G, R, G, B")} == {
        "G R G B"
    }
    assert puzzle_of("goal: RGGB\ngenerators: {t: (0 1 3)}").identity != puzzle.identity
    for text, cause in [("RGBB", "2 of G, not 1"), ("RGG", "4 positions, not 3"), ("t u", "'u' is neither")]:
        with pytest.raises(InputError, match=cause):
            puzzle.parse(text)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is empty"),
        ("goal: [A, B\n", "line 1: this is not YAML"),
        ("goal: ABC", "has no generators"),
        ("goal: ABC\ngenerator: {}", "line 2.*did you mean generators"),
        ("goal: ABC\ngenerators: [(0 1)]", "line 2: generators must be lines"),
        ("goal: ABC\ngenerators:\n a: (0 1)\n a: (1 2)", "line 4: a appears twice"),
        ("goal: ABC\ngenerators:\n a: (1 2 3)", "line 3.*count_from: 1"),
        ("goal: ABC\ngenerators:\n a: (0 1)(1 2)", "line 3: position 1 appears twice"),
        ("goal: ABC\ngenerators:\n a: (0 1", "line 3.*not a cycle"),
        ("goal: ABC\ngenerators:\n a: [0, 1]", "line 3: a list names all 3"),
        ("goal: ABC\ngenerators:\n a: [0, 1, 2]", "a moves nothing"),
        ("goal: ABC\ngenerators:\n a: (0 1)\n b: (1 0)", "a and b are the same"),
        ("goal: ABC\ngenerators:\n a: (0 1 2)\n a': (0 1)", "a' is not the inverse of a"),
        ("goal: AAB\ngenerators:\n a: (0 1)", "nothing to solve"),
        (f"goal: {'AB' * 129}\ngenerators:\n a: (0 1)", "2 to 256 positions"),
    ],
    ids=lambda text: text[:20],
)
def test_a_bad_file_is_refused_with_the_cause(puzzle_of, text, cause):
    with pytest.raises(InputError, match=cause):
        puzzle_of(text)
