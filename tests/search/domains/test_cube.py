import csv
import json
from collections import Counter

import numpy as np
import pytest

from heuristics.exact import exact, layer_counts
from heuristics.learned import learned
from heuristics.pdb import pattern_database
from search.algorithms.ida_star import ida_star
from search.distances.breadth_first import ranks, unranks
from search.domain import NO_ACTION
from search.domains.cube import Cube
from search.errors import InputError
from search.expansion import replay, scramble, successors, to_rows, walk
from search.structures.automaton import END, build_automaton
from tests.oracle import DATA, dijkstra, needs_data

TWO, THREE = Cube(2), Cube(3)
SOLVED = "".join(face * 9 for face in "URFDLB")
# Where row r and column c of each face lie, on a cube whose faces are at +-n; x is to the right and y up.
NET = {
    "U": lambda n, r, c: (c, n, r),
    "R": lambda n, r, c: (n, -r, -c),
    "F": lambda n, r, c: (c, -r, n),
    "D": lambda n, r, c: (c, -n, -r),
    "L": lambda n, r, c: (-n, -r, c),
    "B": lambda n, r, c: (-c, -r, -n),
}
CLOCKWISE = {
    "U": lambda x, y, z: (-z, y, x) if y > 0 else (x, y, z),
    "D": lambda x, y, z: (z, y, -x) if y < 0 else (x, y, z),
    "R": lambda x, y, z: (x, z, -y) if x > 0 else (x, y, z),
    "L": lambda x, y, z: (x, -z, y) if x < 0 else (x, y, z),
    "F": lambda x, y, z: (y, -x, z) if z > 0 else (x, y, z),
    "B": lambda x, y, z: (-y, x, z) if z < 0 else (x, y, z),
}


def turned(facelets, turns):
    """A simulator that moves stickers as points in space."""
    size = 2 if len(facelets) == 24 else 3
    steps = range(1 - size, size, 2)
    points = [place(size, r, c) for place in NET.values() for r in steps for c in steps]
    stickers = dict(zip(points, facelets, strict=True))
    for turn in turns.split():
        for _ in range({"": 1, "2": 2, "'": 3}[turn[1:]]):
            stickers = {CLOCKWISE[turn[0]](*point): colour for point, colour in stickers.items()}
    return "".join(stickers[point] for point in points)


def random_turns(rng, count):
    return " ".join(rng.choice(list("URFDLB")) + rng.choice(["", "'", "2"]) for _ in range(count))


def swapped(facelets, *cycles):
    letters = list(facelets)
    for cycle in cycles:
        for source, target in zip(cycle, cycle[1:] + cycle[:1], strict=True):
            letters[target] = facelets[source]
    return "".join(letters)


@pytest.mark.parametrize("cube", [TWO, THREE, Cube(3, "htm")], ids=lambda cube: cube.name)
def test_moves_agree_with_the_simulator_and_the_mirror(cube):
    states, cells = cube.random_states(10, np.random.default_rng(0)), cube.rules.cells
    children, images = (
        successors(cube, to_rows(cube, each)).rows[:, :cells].reshape(10, -1, cells)
        for each in (states, cube.mirror(states))
    )
    for state, family, mirrored in zip(states, children, images, strict=True):
        names = [cube.format_moves(state, [action]) for action in range(cube.branching)]
        assert list(map(cube.format, family)) == [turned(cube.format(state), name) for name in names]
        assert np.array_equal(cube.parse(cube.format(state)), state)
        assert sorted(cube.mirror(family).tolist()) == sorted(mirrored.tolist())
    assert np.array_equal(cube.mirror(cube.mirror(states)), states)
    assert np.array_equal(cube.mirror(cube.goal), cube.goal)


def test_scrambles_and_colours_as_people_write_them():
    turns = random_turns(np.random.default_rng(0), 60)
    facelets = turned(SOLVED, turns)
    spellings = [
        turns,
        turns.replace(" ", ""),
        turns.replace("'", "\u2019").replace("2", "2'").replace(" ", ", "),
        " ".join(facelets[i : i + 9] for i in range(0, 54, 9)),
        *(facelets.translate(str.maketrans("URFDLB", colours)) for colours in ("wrgyob", "012345", "FRDBLU")),
    ]
    assert {THREE.format(THREE.parse(text)) for text in spellings} == {facelets}
    assert THREE.format(THREE.parse("R U " * 20)) == turned(SOLVED, "R U " * 20)


@pytest.mark.parametrize(
    ("cube", "text", "cause"),
    [
        (THREE, "R" + SOLVED[1:], "10 of R, 8 of U"),
        (THREE, SOLVED[1:], "54 facelets, not 53"),
        (TWO, SOLVED, "24 facelets, not 54"),
        (THREE, swapped(SOLVED, [4, 9]), "centres must differ"),
        (THREE, swapped(SOLVED, [9, 20]), "corner at URF reads UFR"),
        (THREE, swapped(SOLVED, [19, 16]), "appears twice"),
        (TWO, "URFDLB" * 4, "no cube has|no such piece"),
        (TWO, "R U M2", "no middle layer"),
        (THREE, "R q", "'q' is not a turn"),
        (THREE, "r u r' u'", "all small"),
        (THREE, " ".join(SOLVED), "facelets or turns"),
        (THREE, " ", "not empty"),
    ],
)
def test_what_is_no_cube_is_an_error(cube, text, cause):
    with pytest.raises(InputError, match=cause):
        cube.parse(text)


@pytest.mark.parametrize(
    ("cycles", "reason"),
    [
        ([], None),
        ([[8, 9, 20]], "a corner is twisted"),
        ([[5, 10]], "an edge is flipped"),
        ([[5, 7], [10, 19]], "two pieces are swapped"),
        ([[8, 6], [9, 18], [20, 38]], "two pieces are swapped"),
        ([[8, 6], [9, 18], [20, 38], [5, 7], [10, 19]], None),
        ([[8, 9, 20], [5, 10]], "a corner is twisted and an edge is flipped"),
    ],
)
def test_a_cube_put_together_wrongly_has_its_reason(cycles, reason):
    facelets = turned(swapped(SOLVED, *cycles), random_turns(np.random.default_rng(1), 20))
    assert THREE.why_unsolvable(THREE.parse(facelets)) == reason


def test_random_states_are_solvable_and_even():
    states = THREE.random_states(4800, np.random.default_rng(0))
    assert not any(map(THREE.why_unsolvable, states[:200]))
    assert all(140 < count < 260 for cell in states.T for count in np.bincount(cell, minlength=24))


def test_a_2x2x2_is_solved_as_it_is_held():
    rng, perfect = np.random.default_rng(0), exact(TWO)
    solved = "".join(face * 4 for face in "wrgyob")
    for turns in (random_turns(rng, 15) for _ in range(20)):
        facelets = turned(solved, turns)
        state = TWO.parse(turns)
        assert np.array_equal(state, TWO.parse(facelets))
        after = turned(facelets, TWO.format_moves(state, ida_star(TWO, perfect, state).actions))
        assert all(len(set(after[i : i + 4])) == 1 for i in range(0, 24, 4))
    assert np.array_equal(TWO.parse("R L'"), TWO.goal)
    twisted = TWO.parse(swapped(solved, [14, 23, 18]))  # the corner that stays still
    assert ida_star(TWO, perfect, twisted).reason == "a corner is twisted"


@needs_data
@pytest.mark.parametrize(("size", "metric", "depth"), [(2, "qtm", None), (2, "htm", None), (3, "qtm", 5)])
def test_layer_counts_are_the_published_ones(size, metric, depth):
    published = json.loads((DATA / "layer-counts.json").read_text())[f"cube{size}-{metric}"]["counts"]
    counts = [states for _, states in layer_counts(Cube(size, metric), depth)]
    assert counts == published[: None if depth is None else depth + 1]


@needs_data
def test_all_of_deepcubeas_solutions_replay():
    actions = {THREE.format_moves(THREE.goal, [action]): action for action in range(12)}
    with (DATA / "deepcubea-cube3.csv").open() as file:
        rows = list(csv.DictReader(file))
    costs = [
        replay(THREE, THREE.parse(row["state"]), [actions[turn] for turn in row["solution"].split()])[1].sum()
        for row in rows
    ]
    assert (len(costs), sum(costs)) == (1000, 20_637)


@pytest.mark.parametrize(("metric", "layers"), [("qtm", [12, 114, 1068]), ("htm", [18, 243, 3240])])
def test_the_automaton_allows_one_sequence_for_each_state(metric, layers):
    edges, starts = build_automaton(Cube(3, metric), 2**14)
    paths = Counter([starts[0]])
    for states in layers:
        before, paths = paths, Counter()
        for first, count in before.items():
            for following in edges["next"][first:][: np.argmax(edges["action"][first:] == END)]:
                paths[following] += count
        assert paths.total() == states


def test_walks_waste_no_turn():
    cube, count = Cube(3, "htm"), 60_000
    rows = to_rows(cube, np.tile(cube.goal, (count, 1)))
    walk(cube, rows, np.full(count, NO_ACTION, np.int32), np.full(count, 3), np.random.default_rng(0))
    assert len(set(map(bytes, rows))) == 3240  # the states at distance 3, and none nearer


def test_tables_hold_the_distances_of_their_pieces_and_keep_ida_star_optimal():
    pattern, rng = [1, 6, 17], np.random.default_rng(0)
    images = successors(THREE, to_rows(THREE, np.repeat(np.arange(24), 20).reshape(24, 20))).rows
    images = images.reshape(24, 12, -1)[:, :, pattern].tolist()
    truth = dijkstra(
        tuple(THREE.goal[pattern].tolist()),
        lambda slots: [(tuple(images[s][turn][i] for i, s in enumerate(slots)), 1) for turn in range(12)],
    )
    heuristic, states = pattern_database(THREE, [pattern], reflect=True), THREE.random_states(500, rng)
    both = [
        [truth[tuple(slots)] for slots in each[:, pattern].tolist()]
        for each in (states, THREE.mirror(states))
    ]
    assert np.array_equal(heuristic(states), np.max(both, axis=0))
    for turns, cost in [("R U R' U'", 4), ("F2 B L' B' B D", 5), ("U D U' L2 L", 2)]:
        assert ida_star(THREE, heuristic, THREE.parse(turns)).cost == cost
    assert (heuristic(scramble(THREE, np.full(200, 3), rng)) <= 3).all()


def test_the_2x2x2_has_a_number_for_each_state():
    ranking, numbers = TWO.ranking(), np.random.default_rng(0).integers(3_674_160, size=200)
    states = unranks(TWO, ranking, numbers)
    assert np.array_equal(ranks(TWO, ranking, states), numbers)
    assert all(np.array_equal(TWO.parse(TWO.format(s)), s) and not TWO.why_unsolvable(s) for s in states)


def test_the_shipped_2x2x2_model_is_close():
    states = TWO.random_states(2000, np.random.default_rng(0))
    assert abs(learned(TWO)(states) - exact(TWO)(states)).mean() < 1.2
