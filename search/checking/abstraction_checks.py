"""Checks of a user's projection against the moves, on the states that `table_checks` uses."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from search.abstraction import Abstraction
from search.checking.table_checks import Nearest
from search.compiler.intrinsics import load_word
from search.domain import Array, Domain, Rules
from search.errors import InputError
from search.expansion import Successors, copy_hook, successors, to_rows
from search.jit import Hook, Kernel, hook
from search.rounding import overestimates


def overpaid_move(domain: Domain, spaces: Sequence[Abstraction]) -> str | None:
    """Describes a move that costs more in all the spaces together than it does, so that a sum is unsound.

    Raises InputError with a counterexample if one of them is unsound alone.
    """
    backward, overpaid = domain.backward(), None
    for states in Nearest(domain).with_far_states():
        moves = successors(backward, rows := to_rows(domain, states))
        shares = np.array([_shares(domain, space, rows, moves) for space in spaces])
        if overpaid is None and (wrong := overestimates(shares.sum(axis=0), moves.costs)).any():
            move = int(wrong.argmax())
            paying = (space.pattern for space, share in zip(spaces, shares[:, move], strict=True) if share)
            overpaid = (
                f"{_describe(domain, rows, moves, move)}, at cost {moves.costs[move]:g}, and counts in "
                f"the patterns {' and '.join(str(list(pattern)) for pattern in paying)}"
            )
    return overpaid


def _shares(domain: Domain, space: Abstraction, rows: Array, moves: Successors) -> Array:
    """(moves,) what each costs between the projections."""
    shares, scratch = np.full(len(moves.rows), np.nan), np.zeros((3, rows.shape[1]), rows.dtype)
    try:
        _sharing(space.rules, space.project)(space.data, space.branching, rows, moves, scratch, shares)
    except IndexError:
        move = int(np.isnan(shares).argmax())
        cause = "and `project`, or a move of the projected state, uses an index that is out of range"
    else:
        if not (wrong := overestimates(shares, moves.costs)).any():
            return shares
        move = int(wrong.argmax())
        ends = np.stack([rows[_parent(moves, move)], moves.rows[move]])[:, : domain.rules.cells]
        before, after = map(space.format, space.projected(ends))
        fault = "no move does that" if np.isinf(shares[move]) else f"that costs {shares[move]:g}"
        cause = f"at cost {moves.costs[move]:g}. So `{before}` must lead to `{after}`, but {fault}"
    raise InputError(
        f"`project` is unsound for {space.name}: {_describe(domain, rows, moves, move)}, {cause}"
    )


def _parent(moves: Successors, move: int) -> int:
    return int(np.searchsorted(moves.first, move, side="right")) - 1


def _describe(domain: Domain, rows: Array, moves: Successors, move: int) -> str:
    before, after = (row[: domain.rules.cells] for row in (rows[_parent(moves, move)], moves.rows[move]))
    kind = "move" if domain.backward() is domain else "backward move"
    name = domain.backward().format_moves(before, [int(moves.actions[move])])
    return f"the {kind} {name} takes `{domain.format(before)}` to `{domain.format(after)}`"


@cache
def _sharing(rules: Rules, project: Hook) -> Kernel:
    cost, apply, copy, words = rules.cost, rules.apply, copy_hook(rules), rules.words

    @hook
    def equal(one: Array, other: Array) -> bool:
        difference = np.uint64(0)
        for i in range(words):
            difference |= load_word(one, i) ^ load_word(other, i)
        return difference == 0

    @hook
    def share(data: Any, actions: int, action: int, limit: float, scratch: Array) -> float:
        """The same action is tried first, though any will do."""
        before, after, trial = scratch[0], scratch[1], scratch[2]
        least = 0.0 if equal(before, after) else np.inf
        for tried in range(actions):
            if least <= limit:
                return least
            other = action + tried - (actions if action + tried >= actions else 0)
            step = cost(data, before, other)
            if step >= 0:
                copy(before, trial)
                apply(data, trial, other)
                least = min(least, step) if equal(trial, after) else least
        return least

    def share_all(
        data: Any, actions: int, rows: Array, moves: Successors, scratch: Array, out: Array
    ) -> None:
        for i in range(len(rows)):
            copy(rows[i], scratch[0])
            project(data, scratch[0])
            for move in range(moves.first[i], moves.first[i + 1]):
                copy(moves.rows[move], scratch[1])
                project(data, scratch[1])
                out[move] = share(data, actions, moves.actions[move], moves.costs[move], scratch)

    return Kernel(share_all)
