"""The built-in samplers, targets and losses, each against the oracle or a calculation by hand."""

import heapq
import math
from collections import defaultdict
from functools import partial

import numpy as np
import pytest
import torch

from heuristics.formulas import manhattan
from search.domains.tiles import Tiles
from search.errors import InputError
from search.expansion import to_rows
from search.heuristic import Heuristic
from tests.oracle import slide, tile_distances
from tests.train.parts import TINY, examples, oracle
from train import losses, samplers, targets
from train.batch import Batch
from train.recipe import Recipe
from train.searches.best_first import search_and_back_up
from train.whitening import WhitenedAdam

PUZZLE = Tiles(3, 3)
TRUTH = oracle(PUZZLE)


def children(state):
    return [child for move in "ULRD" if (child := slide(state, 3, move))]


@pytest.mark.parametrize(
    "parts",
    [
        {},
        {"target": partial(targets.value_iteration, horizon=4, search_width=2)},
        *({"target": target} for target in (targets.exact, targets.solutions, targets.limited_horizon)),
        *({"sampler": s} for s in (samplers.Walks, samplers.Searches, samplers.Siblings, samplers.uniform)),
    ],
)
def test_true_distances_are_a_fixed_point(parts):
    batch = examples(Recipe(**parts), TRUTH)
    assert batch.labels.tolist() == TRUTH(batch.states).tolist() and len(set(batch.labels)) > 15


@pytest.mark.parametrize("target", [targets.walk_length, targets.solutions])
def test_walks_and_solutions_are_upper_bounds(target):
    batch = examples(Recipe(target=partial(target, search_share=0)), manhattan(PUZZLE))
    surplus = batch.labels - TRUTH(batch.states)
    assert surplus.min() == 0 < surplus.max() and not (surplus % 2).any()


@pytest.mark.parametrize("target", [targets.value_iteration, targets.exact, targets.limited_horizon])
def test_action_gaps_are_what_each_move_loses(target):
    batch, distances = (
        examples(Recipe(model=partial(TINY, actions=True), target=target), TRUTH, 256),
        tile_distances(3, 3),
    )
    after = [
        [distances.get(slide(tuple(s), 3, move), np.nan) for move in "ULRD"] for s in batch.states.tolist()
    ]
    np.testing.assert_array_equal(batch.action_gaps, after - np.nanmin(after, axis=1, keepdims=True))


def test_a_search_starts_again_after_its_length():
    for length, furthest in (None, range(20, 99)), (5, [5]):
        sampler = samplers.Searches(PUZZLE, 400, np.random.default_rng(0), search_length=length)
        assert max(sampler.draw(TRUTH).g.max() for _ in range(40)) in furthest


def test_whitening_evens_out_the_strongest_directions_and_no_others():
    rng, strengths = np.random.default_rng(0), torch.tensor([30.0, 10, 3, *[1] * 13])
    directions = torch.linalg.qr(torch.from_numpy(rng.normal(size=(16, 16))).float())[0]
    weights = torch.zeros(4000, 16, requires_grad=True)
    optimizer = WhitenedAdam([weights], rank=4)
    for _ in range(200):
        weights.grad = torch.from_numpy(rng.normal(size=(4000, 16))).float() * strengths @ directions
        optimizer.step()
    assert (weights.grad @ directions.T).std(dim=0).tolist() == pytest.approx([1] * 16, abs=0.1)


def test_limited_horizon_labels_are_the_cheapest_ways_to_the_frontier():
    weights = np.random.default_rng(0).random((9, 9))  # so that no two priorities tie
    h = Heuristic(
        "h", PUZZLE, function=lambda s: manhattan(PUZZLE)(s) * 1.3 + weights[np.arange(9), s].sum(axis=1)
    )
    starts = PUZZLE.random_states(6, np.random.default_rng(1))
    rows, labels, searches, _ = search_and_back_up(PUZZLE, h, to_rows(PUZZLE, starts), 60)
    assert len(rows) > 200
    for search, start in enumerate(map(tuple, starts.tolist())):
        g, expanded = {start: 0}, []
        while len(expanded) < 60:
            waiting = [state for state in g if state not in expanded]
            best = waiting[np.argmin(h(np.array(waiting)) + [g[state] for state in waiting])]
            if best == tuple(PUZZLE.goal):
                break
            expanded.append(best)
            g |= {child: min(g.get(child, math.inf), g[best] + 1) for child in children(best)}
        queue, found = sorted((h(np.array([s]))[0], s) for s in g if s not in expanded), {}
        while queue:
            value, state = heapq.heappop(queue)
            if found.setdefault(state, value) == value:
                for parent in {*children(state)}.intersection(expanded) - found.keys():
                    heapq.heappush(queue, (value + 1, parent))
        assert list(map(tuple, rows[searches == search, :9].tolist())) == expanded
        assert labels[searches == search] == pytest.approx([found[state] for state in expanded])


def test_siblings_stay_side_by_side_and_share_a_parent():
    batch, groups = examples(Recipe(sampler=samplers.Siblings), TRUTH, together="groups"), defaultdict(set)
    for group, state in zip(batch.groups.tolist(), batch.states.tolist(), strict=True):
        groups[group].add(tuple(state))
    assert all(set.intersection(*({*children(state)} for state in group)) for group in groups.values())
    assert (batch.groups[1:] == batch.groups[:-1]).mean() > 0.55


def test_a_path_costs_the_same_from_each_of_its_states():
    batch = examples(Recipe(target=targets.solutions), TRUTH, together="paths")
    totals = set(zip(batch.paths.tolist(), (batch.g + batch.labels).tolist(), strict=True))
    assert len(totals) == len(set(batch.paths)) > 30


@pytest.mark.parametrize(("factor", "lengths"), [(1, [4, 8, 16, 32, 40, 40]), (-1, [2] * 6)])
def test_a_curriculum_doubles_the_walks_only_while_they_are_solved(factor, lengths):
    heuristic, logged = Heuristic("h", PUZZLE, function=lambda s: 40 + factor * TRUTH(s)), []
    if factor == 1:
        heuristic = TRUTH
    walks = samplers.Walks(
        PUZZLE, 100, np.random.default_rng(0), 40, True, lambda _, value: logged.append(value)
    )
    farthest = max(walks.draw(heuristic).walk_costs.max() for _ in lengths)
    assert logged == lengths and (farthest > 10) == (factor == 1)


def tensors(**arrays):
    return Batch(**{name: torch.tensor(array) for name, array in arrays.items()})


def test_the_losses_of_two_errors():
    predicted, batch = torch.tensor([4.0, 1.5]), tensors(labels=[1.0, 2.0])
    assert losses.mse(predicted, batch) == (9 + 0.25) / 2
    assert losses.huber(predicted, batch, delta=2) == (4 + 0.125) / 2
    assert losses.pinball(predicted, batch, quantile=0.25) == (0.75 * 3 + 0.25 * 0.5) / 2
    with pytest.raises(InputError, match=r"loss\.quantile"):
        losses.pinball(predicted, batch, quantile=1)


def test_ranking_compares_g_plus_h_within_a_group():
    batch = tensors(labels=[5.0, 6.0, 1.0, 1.0], g=[2.0, 0.0, 0.0, 0.0], groups=[7, 7, 8, 8])
    predicted = torch.tensor([3.0, 6.0, 9.0, 1.0])  # the one pair has f = 5, 6 in place of 7, 6
    added = losses.ranking(predicted, batch, weight=2) - losses.mse(predicted, batch)
    assert added.item() == pytest.approx(2 * math.log(1 + math.e), abs=1e-5)
