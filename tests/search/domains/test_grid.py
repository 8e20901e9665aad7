import math

import numpy as np
import pytest

from heuristics.exact import exact
from heuristics.formulas import domain_bound, manhattan
from heuristics.geometry import euclidean, octile
from search.algorithms.best_first import astar
from search.domains.grid import Grid
from search.errors import InputError
from search.expansion import successors, to_rows
from tests.oracle import dijkstra


def steps(kinds, moves, costs):
    """cell -> its neighbours and the costs of going there, by the rules as the docs give them."""
    kind = {(x, y): value for (y, x), value in np.ndenumerate(kinds)}

    def neighbours(cell):
        x, y = cell
        for u, v in ((u, v) for u in (x - 1, x, x + 1) for v in (y - 1, y, y + 1) if (u, v) != cell):
            clear = kind.get((u, v)) == kind.get((u, y)) == kind.get((x, v)) == kind[cell]
            if clear and (moves == 8 or u == x or v == y):
                price = 1 if costs is None else (costs[y, x] + costs[v, u]) / 2
                yield (u, v), math.dist(cell, (u, v)) * price

    return neighbours


def random_map(seed, weighted):
    rng = np.random.default_rng(seed)
    kinds = rng.choice(3, (7, 10), p=[0.2, 0.7, 0.1])
    return kinds, rng.uniform(0.2, 3, kinds.shape) if weighted else None


@pytest.mark.parametrize(("moves", "weighted"), [(8, False), (8, True), (4, False), (4, True)])
def test_moves_costs_regions_and_bounds_are_the_oracles(moves, weighted):
    kinds, costs = random_map(moves, weighted)
    grid, neighbours = Grid(kinds, moves, costs), steps(kinds, moves, costs)
    cells = [(x, y) for y, x in np.argwhere(kinds).tolist()]
    true = {target: dijkstra(target, neighbours) for target in cells}
    states = np.array([(*cell, *target) for cell in cells for target in cells])
    distances = np.array([true[u, v].get((x, y), math.inf) for x, y, u, v in states])
    assert [bool(grid.why_unsolvable(state)) for state in states] == np.isinf(distances).tolist()
    found = successors(grid, to_rows(grid, states[:: len(cells)]))
    for cell, first, last in zip(cells, found.first, found.first[1:], strict=False):
        made = zip(map(tuple, found.rows[first:last, :2].tolist()), found.costs[first:last], strict=True)
        assert dict(made) == pytest.approx(dict(neighbours(cell)), rel=1e-9)
    for heuristic in octile(grid), euclidean(grid), manhattan(grid):
        assert not heuristic.admissible or (heuristic(states) <= distances + 1e-8).all()
        assert heuristic.admissible == (heuristic.name != "manhattan" or moves == 4)


@pytest.mark.parametrize("weighted", [False, True])
def test_astar_is_optimal_and_reopens_nothing(weighted):
    for seed in range(20):
        kinds, costs = random_map(seed, weighted)
        grid = Grid(kinds, 8, costs)
        for state in grid.random_states(5, np.random.default_rng(seed)):
            x, y, *target = state.tolist()
            result, true = astar(grid, octile(grid), state), dijkstra((x, y), steps(kinds, 8, costs))
            assert result.cost == pytest.approx(true[tuple(target)], rel=1e-9)
            assert result.proved_optimal and result.reopened == 0


def test_equal_paths_tie_exactly_and_a_query_touches_only_its_surroundings():
    grid = Grid(np.ones((300, 700), bool))
    start = grid.parse("3,5 650,290")
    result = astar(grid, octile(grid), start)
    assert result.cost == octile(grid)(start[None])[0] == pytest.approx(362 + 285 * math.sqrt(2), rel=1e-10)
    assert result.expanded == 647 and result.stored < 5 * 647


def test_a_goal_gives_exact_distances_and_fixes_the_target():
    kinds, _ = random_map(1, False)
    kinds[2, 3] = 1
    grid, true = Grid(kinds, goal=(3, 2)), dijkstra((3, 2), steps(kinds, 8, None))
    states = np.array([grid.parse(f"{x} {y}") for x, y in true])
    assert exact(grid)(states) == pytest.approx(list(true.values()))
    assert set(map(tuple, grid.random_states(2000, np.random.default_rng(0)))) == set(map(tuple, states))
    with pytest.raises(InputError, match="not the domain's goal"):
        grid.parse("3 2 {} {}".format(*list(true)[-1]))


def test_random_states_are_uniform_over_the_joined_pairs():
    drawn = Grid(np.array([[1, 1, 1, 0, 1, 2, 2]])).random_states(14_000, np.random.default_rng(0))
    counts = np.unique(drawn, axis=0, return_counts=True)[1]
    assert len(counts) == 9 + 1 + 4 and 880 < counts.min() <= counts.max() < 1120


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Grid([[1, 0]]).parse("0 0 2 0"), r"target \(2, 0\) is outside the 2x1 map"),
        (lambda: Grid([[1, 0]]).parse("0 0"), "domain.goal"),
        (lambda: Grid([[1, 0]], goal=(1, 0)), r"goal \(1, 0\) is on a wall"),
        (lambda: Grid([[1, 1]], costs=[[1, 0]]), r"cell \(1, 0\) costs 0"),
        (lambda: Grid([[1, 1]], costs=[[1, math.nan]]), "costs nan"),
        (lambda: Grid([[0]]), "no free cell"),
        (lambda: Grid([[1]], moves=6), "not 6"),
        (lambda: Grid(np.ones((1, 2**16))), "65,535 a side"),
        (lambda: Grid([[1]]).ranking(), "needs a domain.goal"),
    ],
)
def test_bad_input_names_its_cause(make, message):
    with pytest.raises(InputError, match=message):
        make()


def test_a_real_bound_is_not_rounded_down():
    grid = Grid(np.ones((9, 9), int), 8, None)
    result = astar(grid, domain_bound(grid), np.array([0, 0, 8, 8]))
    assert result.cost == pytest.approx(8 * math.sqrt(2)) and result.expanded == 8
