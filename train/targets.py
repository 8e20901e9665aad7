"""Targets: `target(domain, heuristic, batch, **keys)` gives a cost to go for each state of the batch.

`heuristic` is the frozen network. A target that labels other states than it was given returns a `Batch` of
them with `labels`. Afterwards training sets the label of a goal to 0, and caps that of a dead end.
"""

import numpy as np
from numpy.random import Generator

from search.domain import Array, Domain
from search.errors import InputError, require_positive
from search.expansion import goal_rows
from search.heuristic import Heuristic
from train.batch import Batch
from train.searches.beams import advance, look_ahead, start_beams
from train.searches.best_first import search_and_back_up

_STATES_PER_SOLUTION = 32


def value_iteration(
    domain: Domain,
    heuristic: Heuristic,
    batch: Batch,
    horizon: int = 1,
    search_width: int = 4,
    actions: int = 0,
) -> Batch | Array:
    """The least of a move's cost + h of its child; with a `horizon`, the least g + h that far down a beam."""
    require_positive("target", horizon=horizon)
    if horizon > 1:
        outlook = look_ahead(domain, heuristic, batch.rows, horizon, search_width)
        return np.minimum(outlook.found, outlook.promised)
    made = backups(domain, heuristic, batch, actions)
    return batch.with_arrays(labels=made[:, 0], backups=made)


def limited_horizon(
    domain: Domain, heuristic: Heuristic, batch: Batch, rng: Generator, count: int, expansions: int = 16
) -> Batch:
    """A short A* from some of the states. Every node that it expands is labelled by the cheapest way to its
    frontier, plus h there, so a label costs one expansion (Hadar, Agostinelli and Shperberg, 2026)."""
    require_positive("target", expansions=expansions)
    starts = rng.permutation(batch.rows)[: -(-count // expansions)]
    rows, labels, searches, g = search_and_back_up(domain, heuristic, starts, expansions)
    return _with_goal(domain, rng, rows=rows, labels=labels, groups=searches, g=g)


def walk_length(domain: Domain, heuristic: Heuristic, batch: Batch) -> Array:
    """The cost of the random walk that led to the state: an upper bound that needs no network."""
    return batch.walk_costs


def solutions(
    domain: Domain,
    heuristic: Heuristic,
    batch: Batch,
    rng: Generator,
    count: int,
    search_width: int = 4,
    walk_length: int | None = None,
) -> Batch:
    """What is left to pay along the solutions that a beam finds from some of the states."""
    starts = rng.permutation(batch.rows)[: -(-count // _STATES_PER_SOLUTION)]
    outlook = look_ahead(
        domain, heuristic, starts, walk_length or domain.walk_length, search_width, paths=True
    )
    left, paths = outlook.path_costs, outlook.path_searches
    return _with_goal(
        domain, rng, rows=outlook.path_rows, labels=left, paths=paths, g=outlook.found[paths] - left
    )


def exact(
    domain: Domain, heuristic: Heuristic, batch: Batch, truth: Heuristic | None, actions: int = 0
) -> Batch:
    if "distances" in batch.arrays:
        return batch.with_arrays(labels=batch.distances)
    if truth is None:
        raise InputError(f"target=exact needs exact distances, and {domain.name} has too many states")
    labelled = batch.with_arrays(labels=truth.of_rows(batch.rows))
    if actions:  # their gaps too are the true ones
        return labelled.with_arrays(backups=backups(domain, truth, Batch(rows=batch.rows), actions))
    return labelled


def backups(domain: Domain, heuristic: Heuristic, batch: Batch, actions: int = 0) -> Array:
    """(count, 1 + actions): through the best move, then through each. The batch's are not made again."""
    made = batch.arrays.get("backups", np.full((len(batch), 1 + actions), np.nan)).copy()
    missing = np.flatnonzero(np.isnan(made[:, 0]))
    beams = start_beams(batch.rows.take(missing, axis=0), missing)
    made[missing] = advance(domain, heuristic, beams, 0, actions)[0]
    return made


def _with_goal(domain: Domain, rng: Generator, rows: Array, **arrays: Array) -> Batch:
    """So that there is a state to learn from, even if the searches gave none."""
    first = {"labels": 0.0, "g": 0.0, "groups": -1, "paths": -1}
    rest = {name: np.append(first[name], array) for name, array in arrays.items()}
    return Batch(rows=np.concatenate([goal_rows(domain, 1, rng), rows]), **rest)
