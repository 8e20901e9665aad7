"""Checks of the goal and the moves. Each raises a Fault, or returns False if there was nothing to check."""

from collections import Counter

import numpy as np

from search.checking.probe import Fault, MadeMoves, Probe, require
from search.checking.sample import Sample, keys
from search.domain import NO_ACTION, Array
from search.domains.permutations import inverse_fault
from search.rounding import equal

_ATTRIBUTES = ("name", "identity", "rules", "goal", "values", "branching", "walk_length")
_MOST_CELLS = 2**24  # in the rows of all the move sequences from one state
_MOST_SEQUENCES, _STATES_BY_CONTEXT, _MOST_CONTEXTS = 2000, 6, 32


def require_attributes(domain: object) -> None:
    if missing := [name for name in _ATTRIBUTES if not hasattr(domain, name)]:
        raise Fault(f"the domain does not set {', '.join(missing)}")


def declarations(probe: Probe) -> bool:
    domain, bits, inverse = probe.domain, probe.rules.bits, probe.rules.inverse
    if domain.values > 2**bits:
        raise Fault(f"{domain.values} values do not fit in {bits} bits")
    if fault := inverse_fault(inverse, domain.branching):
        raise Fault(fault)
    probe.rows(domain.goal[None], "the goals")
    return True


def goal(probe: Probe, sample: Sample) -> bool:
    goals = set(keys(probe.rows(probe.domain.goals, "the goals")))
    rows = np.concatenate([sample.rows, sample.moves.rows]) if len(goals) == 1 else sample.rows
    listed, accepted = np.array([key in goals for key in keys(rows)]), probe.call("is_goal", rows) != 0
    require(accepted | ~listed, lambda i: f"is_goal is false for the goal {probe.show(rows[i])}")
    require(listed | ~accepted, lambda i: f"is_goal is true for {probe.show(rows[i])}, which is not in goals")
    return True


def inverses(probe: Probe, sample: Sample) -> bool:
    if (inverse := probe.rules.undoing) is None:
        return False
    moves = MadeMoves(*(part[np.array(inverse)[sample.moves.actions] != NO_ACTION] for part in sample.moves))
    undoing = np.array(inverse)[moves.actions]
    offered = np.flatnonzero(undoing < probe.call("action_count", moves.rows))
    back = probe.make(moves.rows, offered, undoing[offered])
    rows, costs = moves.rows.copy(), np.full(len(undoing), np.nan)
    rows[back.parents], costs[back.parents] = back.rows, back.costs
    returned = (rows == sample.rows[moves.parents]).all(axis=1)

    def message(i: int) -> str:
        outcome = (
            f"costs {costs[i]:g}, not {moves.costs[i]:g}" if returned[i] else f"gives {probe.show(rows[i])}"
        )
        return (
            f"{probe.show_move(sample.rows, moves, i)} gives {probe.show(moves.rows[i])}, "
            f"where its inverse, action {undoing[i]}, {'is illegal' if np.isnan(costs[i]) else outcome}"
        )

    require(returned & equal(costs, moves.costs), message)
    return True


def backward_moves(probe: Probe, sample: Sample) -> bool:
    if probe.rules.inverse is not None or not np.isfinite(sample.costs).all():
        return False
    backward = Probe(probe.domain.backward())
    rows = _spread(sample.rows, max(4 * len(sample.rows) ** 2 // (len(sample.moves.rows) + 1), 2))
    _require_reversed(backward, probe, rows, "backward", "forward")
    _require_reversed(probe, backward, rows, "forward", "backward")
    return True


def _require_reversed(there: Probe, back: Probe, rows: Array, way: str, other_way: str) -> None:
    moves = there.moves(rows)
    returns = back.moves(moves.rows)
    origins = moves.parents[returns.parents]
    same = (returns.rows == rows[origins]).all(axis=1) & equal(returns.costs, moves.costs[returns.parents])
    require(
        np.bincount(returns.parents[same], minlength=len(moves.rows)) > 0,
        lambda i: (
            f"{way} {there.show_move(rows, moves, i)} gives {there.show(moves.rows[i])} at cost "
            f"{moves.costs[i]:g}, and no {other_way} move returns at that cost"
        ),
    )


def contexts(probe: Probe, sample: Sample) -> bool:
    found = probe.domain.contexts(sample.rows[:, : probe.rules.cells])
    if found is None:
        return False
    for context in list(Counter(found.tolist()))[:_MOST_CONTEXTS]:
        first, *others = _spread(sample.rows[found == context], _STATES_BY_CONTEXT)
        expected = _effects(probe, first)
        for row in others:
            effects = _effects(probe, row)
            if differing := [s for s in expected | effects if expected.get(s) != effects.get(s)]:
                sequence = min(differing, key=len)
                raise Fault(
                    f"{probe.show(first)} and {probe.show(row)} share context {context}, but the actions "
                    f"{list(sequence)} {expected.get(sequence, 'are illegal')} in the first, "
                    f"and {effects.get(sequence, 'are illegal')} in the second"
                )
    return True


def _effects(probe: Probe, row: Array) -> dict[tuple[int, ...], str]:
    """For each short sequence of actions: the context that it reaches, and the first that ends alike."""
    sequences: list[tuple[int, ...]] = [()]
    rows, effects, first = row[None], {}, {row.tobytes(): sequences[0]}
    most = min(_MOST_SEQUENCES, _MOST_CELLS // probe.rules.width)
    for length in range(1, 9):
        if length > 2 and probe.domain.branching**length > most:
            break
        moves = probe.moves(rows)
        rows, steps = moves.rows, zip(moves.parents.tolist(), moves.actions.tolist(), strict=True)
        sequences = [(*sequences[parent], action) for parent, action in steps]
        reached = np.asarray(probe.domain.contexts(rows[:, : probe.rules.cells])).tolist()
        for sequence, key, context in zip(sequences, keys(rows), reached, strict=True):
            twin = first.setdefault(key, sequence)
            likeness = "a new state" if twin == sequence else f"the same state as {list(twin)}"
            effects[sequence] = f"reach {likeness} (context {context})"
    return effects


def _spread(rows: Array, count: int) -> Array:
    """The first half of `count` rows, and the rest at even steps."""
    evenly = np.linspace(0, len(rows) - 1, count - count // 2).astype(np.int64)
    return rows[np.union1d(np.arange(min(count // 2, len(rows))), evenly)]
