"""Checks of what a domain or a heuristic says of states. They follow the form of move_checks.py."""

from collections.abc import Callable
from contextlib import suppress

import numpy as np

from search.checking.probe import Fault, Probe, require
from search.checking.sample import Sample, keys
from search.checking.table_checks import SPOT_STATES, Nearest
from search.domain import Array, no_bound
from search.errors import InputError
from search.expansion import inspect, to_rows
from search.heuristic import Heuristic
from search.rounding import equal, overestimates
from search.structures.ranking import MOST_NUMBERS

_RANDOM_STATES = 200


def text(probe: Probe, sample: Sample) -> bool:
    for state in sample.rows[:, : probe.rules.cells]:
        written = probe.domain.format(state)
        try:
            read = np.asarray(probe.domain.parse(written))
            probe.domain.require_valid(state)
        except InputError as error:
            raise Fault(
                f"the cells {state.tolist()} are written `{written}`, which is refused: {error}"
            ) from error
        if not np.array_equal(read, state):
            raise Fault(f"the cells {state.tolist()} are written `{written}`, and read as {read.tolist()}")
    return True


def bound(probe: Probe, sample: Sample) -> bool:
    _require_admissible("bound", probe.call("bound", sample.rows), probe, sample)
    _require_consistent("bound", lambda rows: probe.call("bound", rows), probe, sample)
    domain = probe.domain
    if domain.is_users and probe.rules.bound is not no_bound and sample.radius < np.inf:
        with suppress(InputError, IndexError):  # there are no backward moves, or the fault is another
            nearest = Nearest(domain, SPOT_STATES)
            nearest.require_admissible("bound", inspect(domain, to_rows(domain, nearest.states))[1])
    return True


def claims(heuristic: Heuristic, probe: Probe, sample: Sample) -> bool:
    if heuristic.admissible:
        _require_admissible(heuristic.name, heuristic.of_rows(sample.rows), probe, sample)
    if heuristic.consistent:
        _require_consistent(heuristic.name, heuristic.of_rows, probe, sample)
    return heuristic.admissible or heuristic.consistent


def exact_formula(probe: Probe, sample: Sample) -> bool:
    try:
        formula = probe.domain.exact_formula()
    except InputError:
        return False
    if formula is None:
        return False
    claims(formula, probe, sample)
    h, costs = formula.of_rows(sample.rows), sample.costs
    require(
        equal(h, costs) | (costs >= sample.radius),
        lambda i: f"the formula gives {h[i]:g} for {probe.show(sample.rows[i])}, at distance {costs[i]:g}",
    )
    return True


def _require_admissible(name: str, h: Array, probe: Probe, sample: Sample) -> None:
    require(h >= 0, lambda i: f"{name} is {h[i]:g} for {probe.show(sample.rows[i])}, and must be 0 or more")
    require(
        ~overestimates(h, sample.costs),
        lambda i: (
            f"{name} is not admissible: it is {h[i]:g} for {probe.show(sample.rows[i])}, "
            f"which reaches the goal at cost {sample.costs[i]:g}"
        ),
    )


def _require_consistent(name: str, values: Callable[[Array], Array], probe: Probe, sample: Sample) -> None:
    moves = sample.moves
    before, after = values(sample.rows)[moves.parents], values(moves.rows)
    require(
        ~overestimates(before, moves.costs + after),
        lambda i: (
            f"{name} is not consistent: {probe.show_move(sample.rows, moves, i)} costs "
            f"{moves.costs[i]:g}, and lowers it from {before[i]:g} to {after[i]:g}"
        ),
    )


def ranking(probe: Probe, sample: Sample) -> bool:
    try:
        size = probe.domain.ranking().size
    except InputError:
        return False
    if size > MOST_NUMBERS:
        return False
    rows, cells = sample.rows, probe.rules.cells
    ranks = probe.call("rank", rows)
    require(
        (ranks >= 0) & (ranks < size),
        lambda i: f"the solvable {probe.show(rows[i])} has rank {ranks[i]}, outside 0 to {size - 1}",
    )
    numbers = np.concatenate([ranks, np.arange(min(size, 100)), size - 1 - np.arange(min(size, 100))])
    decoded = np.zeros((len(numbers), probe.rules.width), rows.dtype)
    probe.call("unrank", decoded, numbers)
    decoded = probe.rows(decoded[:, :cells], "unranked states")
    require(
        (decoded[: len(rows)] == rows).all(axis=1),
        lambda i: f"{probe.show(rows[i])} has rank {ranks[i]}, which unranks to {probe.show(decoded[i])}",
    )
    again = probe.call("rank", decoded)
    require(
        again == numbers, lambda i: f"{numbers[i]} unranks to {probe.show(decoded[i])}, of rank {again[i]}"
    )
    return True


def mirror(probe: Probe, sample: Sample) -> bool:
    if (symmetry := probe.domain.mirror) is None:
        return False
    rows, costs, cells = sample.rows, sample.costs, probe.rules.cells
    images = probe.rows(symmetry(rows[:, :cells]), "mirror images")
    found = np.array([sample.distances.get(key, np.inf) for key in keys(images)])
    require(
        equal(found, costs) | (costs >= sample.radius),
        lambda i: (
            f"{probe.show(rows[i])} is at distance {costs[i]:g}, and its mirror image "
            f"{probe.show(images[i])} is not"
        ),
    )
    twice = symmetry(images[:, :cells])
    require(
        (twice == rows[:, :cells]).all(axis=1),
        lambda i: f"{probe.show(rows[i])} mirrored twice is {probe.show(twice[i])}",
    )
    return True


def solvability(probe: Probe, sample: Sample) -> bool:
    """Where the sample is not the whole space, a random state is refuted only by the domain's own test."""
    domain = probe.domain
    try:
        drawn = probe.rows(domain.random_states(_RANDOM_STATES, np.random.default_rng(0)), "random states")
    except InputError:
        return False
    if len(drawn) != _RANDOM_STATES:
        raise Fault(f"random_states gave {len(drawn)} states, not {_RANDOM_STATES}")
    _require_accepted("solvable", sample.rows, probe)
    _require_accepted("random", drawn, probe)
    if sample.radius == np.inf:
        reached = np.array([key in sample.distances for key in keys(drawn)])
        require(reached, lambda i: f"the random state {probe.show(drawn[i])} cannot reach the goal")
    return True


def dead_ends(probe: Probe, sample: Sample) -> bool:
    """The part of `solvability` that needs no random states."""
    _require_accepted("solvable", sample.rows[np.isfinite(sample.costs)], probe)
    return True


def _require_accepted(kind: str, rows: Array, probe: Probe) -> None:
    for row in rows:
        if reason := probe.domain.why_unsolvable(row[: probe.rules.cells]):
            raise Fault(f"why_unsolvable rejects the {kind} state {probe.show(row)}: {reason}")
