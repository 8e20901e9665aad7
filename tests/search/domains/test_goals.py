"""Random pairs of a start and a goal, held to plain Python that knows nothing of relabelling."""

import itertools

import numpy as np
import pytest

from heuristics.exact import exact
from heuristics.formulas import gap, manhattan, zero
from heuristics.learned import learned
from heuristics.pdb import pattern_database
from search.algorithms.beam import beam
from search.algorithms.best_first import astar
from search.algorithms.ida_star import ida_star
from search.domains.cube import Cube
from search.domains.graph import Graph
from search.domains.lights_out import LightsOut
from search.domains.pancake import Pancake
from search.domains.permutation_puzzle import PermutationPuzzle
from search.domains.tiles import Tiles
from search.errors import InputError
from tests.oracle import dijkstra, graph_distances, slide


def text(state):
    return " ".join(map(str, state))


def assert_solves(domain, heuristic, start, goal, moves, search=ida_star):
    """`moves(state)` maps the name of each move to its result, and each move can be undone."""
    distances = dijkstra(goal, lambda state: [(other, 1) for other in moves(state).values()])
    state = domain.parse(text(start))
    assert domain.format(state) == text(start) and domain.format(domain.goal) == text(goal)
    result = search(domain, heuristic, state)
    assert result.cost == distances.get(start)
    if result.cost is None:
        assert result.status == "unsolvable"
        return
    written = domain.format_moves(state, result.actions)
    for name in written if isinstance(domain, Tiles) else written.split():
        start = moves(start)[name]
    assert start == goal


def slides(cols):
    return lambda state: {move: other for move in "UDLR" if (other := slide(state, cols, move))}


def test_tiles_with_every_home_of_the_blank():
    base, rng, heuristics, homes = Tiles(2, 3), np.random.default_rng(0), {}, set()
    for _ in range(60):
        start, goal = (tuple(rng.permutation(6).tolist()) for _ in range(2))
        domain = base.toward(text(goal))
        heuristic = heuristics.setdefault(domain.identity["goal"], pattern_database(domain.standard))
        assert_solves(domain, heuristic, start, goal, slides(3))
        homes.add(goal.index(0))
    assert len(homes) == 6 and len(heuristics) == 2


def test_every_turn_of_a_square_board_names_its_moves_rightly():
    rng = np.random.default_rng(1)
    for home in (0, 2, 6, 8, 1, 3, 5, 7, 4):
        start = goal = tuple(np.insert(rng.permutation(8) + 1, home, 0).tolist())
        for _ in range(9):
            start = list(slides(3)(start).values())[rng.integers(len(slides(3)(start)))]
        domain = Tiles(3, 3, goal)
        result = beam(domain, learned(domain), state := domain.parse(text(start)), width=256)
        assert result.cost == dijkstra(goal, _within(9, np.array(goal), slides(3)))[start]
        for letter in domain.format_moves(state, result.actions):
            start = slide(start, 3, letter)
        assert start == goal


def test_the_textbooks_spiral():
    spiral = Tiles(3, 3, "1 2 3 8 0 4 7 6 5")
    typed = np.array([[1, 8, 2, 6, 7, 0, 5, 4, 3]], np.uint8)
    assert exact(spiral)(spiral.from_typed(typed)) == 13
    assert (spiral.as_typed(spiral.parse("182/67_/543")) == typed).all()
    assert spiral.why_unsolvable(spiral.parse("1 2 3 4 5 6 7 8 0"))


def test_lists_of_tiles_are_those_of_the_goal_that_was_given():
    puzzle = Tiles(2, 3, "5 4 3 2 1 0")
    moved = puzzle.parse("5 4 3 2 0 1")[None]
    assert [pattern_database(puzzle, [[tile]])(moved) for tile in (1, 5)] == [1, 0]


def test_a_home_off_the_diagonal_is_reflected_by_a_second_partition():
    puzzle, patterns = Tiles(4, 4, "blank_at_14"), [[1, 2, 3], [4, 8], [11, 12, 15]]
    states = puzzle.random_states(300, np.random.default_rng(0))
    plain, both = (pattern_database(puzzle, patterns, reflect=reflect) for reflect in (False, True))
    assert both.nbytes == 2 * plain.nbytes and (both(states) > plain(states)).any()
    near = dijkstra(tuple(puzzle.goal.tolist()), _within(10, puzzle.goal, slides(4)))
    assert (both(np.array(list(near))) <= list(near.values())).all()
    assert manhattan(puzzle)(puzzle.goal[None]) == both(puzzle.goal[None]) == 0


def _within(depth, goal, moves):
    depths = {tuple(goal.tolist()): 0}

    def neighbours(state):
        others = moves(state).values() if depths[state] < depth else ()
        return [(other, 1) for other in others if depths.setdefault(other, depths[state] + 1) >= 0]

    return neighbours


def test_pancakes():
    base, rng = Pancake(6), np.random.default_rng(2)
    for _ in range(20):
        start, goal = (tuple(rng.permutation(6).tolist()) for _ in range(2))
        flips = lambda state: {str(k): state[:k][::-1] + state[k:] for k in range(2, 7)}  # noqa: E731
        assert_solves(base.toward(text(goal)), gap(base), start, goal, flips)


def test_lights_out():
    def presses(state):
        beside = lambda a, b: abs(a // 3 - b // 3) + abs(a % 3 - b % 3) <= 1  # noqa: E731
        return {str(a): tuple(light ^ beside(a, b) for b, light in enumerate(state)) for a in range(9)}

    base, rng = LightsOut(3), np.random.default_rng(3)
    for start, goal in rng.integers(2, size=(8, 2, 9)).tolist():
        assert_solves(base.toward(text(goal)), exact(base), tuple(start), tuple(goal), presses)


@pytest.mark.parametrize("colours", ["abcdef", "aabbcc"])
def test_permutation_puzzles(colours):
    generators = {"p": [1, 2, 0, 3, 4, 5], "q": [0, 1, 3, 4, 2, 5], "r": [0, 1, 2, 4, 5, 3]}
    base, rng = PermutationPuzzle(colours, generators), np.random.default_rng(4)
    moves = lambda state: {n: tuple(state[i] for i in move) for n, move in base.moves.items()}  # noqa: E731
    for _ in range(25):
        start, goal = (tuple(rng.permutation(list(colours)).tolist()) for _ in range(2))
        domain = base.toward(text(goal))
        assert domain.identity == base.identity or colours == "aabbcc"
        assert_solves(domain, pattern_database(domain), start, goal, moves, astar)


def test_graphs():
    rng = np.random.default_rng(5)
    edges = [(str(a), str(b), float(cost)) for a, b, cost in rng.integers(9, size=(25, 3))]
    base = Graph(edges, edges[0][0])
    for start, goal in itertools.product(base.nodes, repeat=2):
        graph = base.toward(goal)
        assert graph.identity == Graph(edges, goal).identity
        assert astar(graph, zero(graph), graph.parse(start)).cost == graph_distances(edges, goal).get(start)


TURNS = [face + suffix for face in "URFDLB" for suffix in ("", "'", "2")]


def undone(turns):
    return [turn[0] + {"": "'", "'": "", "2": "2"}[turn[1:]] for turn in reversed(turns)]


@pytest.mark.parametrize("size", [2, 3])
def test_cubes(size):
    """The way from G T to G is the way from T to the solved cube, however either is held."""
    base, rng = Cube(size, "htm"), np.random.default_rng(6)
    for _ in range(30):
        goal, turns = (rng.choice([*TURNS, "x", "y'", "Rw"], count).tolist() for count in (12, 5))
        cube = base.toward(text(goal))
        assert cube.identity == base.identity
        state = cube.parse(text(goal + turns))
        assert np.array_equal(state, base.parse(text(turns)))
        assert np.array_equal(cube.parse(cube.format(state)), state)
        assert np.array_equal(cube.parse(text([*goal, "z", "y2"])), cube.goal)
        faces = rng.choice(TURNS, 6).tolist()
        assert np.array_equal(cube.parse(text(goal + faces + undone(faces))), cube.goal)


def test_a_cube_and_its_goal_in_any_colours():
    base = Cube(3)
    paint = lambda turns: base.format(base.parse(turns)).translate(str.maketrans("URFDLB", "wrgyob"))  # noqa: E731
    for goal, start in itertools.product((paint("R U'"), "R U'"), (paint("R U' F"), "R U' F")):
        assert np.array_equal(Cube(3, goal=goal).parse(start), base.parse("F"))


def test_a_twisted_cube_can_reach_a_twisted_goal():
    base = Cube(3)
    twisted = base.format(np.array([1, *base.goal[1:]]))
    cube = base.toward(twisted)
    assert cube.why_unsolvable(cube.parse(twisted)) is None
    assert "twisted" in cube.why_unsolvable(cube.parse("R"))


def test_a_subclass_is_not_relabelled():
    class Heavy(Tiles):
        """Its moves might cost more for some tiles."""

    with pytest.raises(InputError, match="takes no other"):
        Heavy(2, 3, "5 4 3 2 1 0")
