"""What follows from a domain's rules: rows, successors, random walks and replay, for whole batches."""

from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from search.compiler.intrinsics import load_word, store_word
from search.domain import NO_ACTION, Array, Domain, Features, Rules
from search.errors import InputError
from search.jit import Hook, Kernel, hook


class Successors(NamedTuple):
    """Those of row i are at first[i] : first[i + 1]."""

    first: Array  # (parents + 1,)
    rows: Array  # (children, width)
    actions: Array  # (children,)
    costs: Array  # (children,)


def to_rows(domain: Domain, states: Array) -> Array:
    """(count, width) rows for (count, cells) states."""
    rules, states = domain.rules, np.asarray(states)
    if states.ndim != 2 or states.shape[1] != rules.cells or states.dtype.kind not in "iu":
        raise InputError(f"a state of {domain.name} is {rules.cells} integers; got an array {states.shape}")
    if np.count_nonzero(states >= domain.values) or (states.dtype.kind == "i" and (states < 0).any()):
        raise InputError(f"a state of {domain.name} holds numbers from 0 to {domain.values - 1}")
    rows = np.zeros((len(states), rules.width), rules.dtype)
    rows[:, : rules.cells] = states
    if rules.derived:
        _derive(rules)(domain.data, rows)
    return rows


def as_rows(domain: Domain, array: Array) -> Array:
    """Rows stay as they are, and states become rows. Kernels read whole words, and check no bounds."""
    rules, array = domain.rules, np.asarray(array)
    if array.shape[1:] != (rules.width,):
        return to_rows(domain, array)
    is_laid_out = array.dtype == rules.dtype and array[:1].flags.c_contiguous
    return array if is_laid_out else to_rows(domain, array[:, : rules.cells])


def inspect(domain: Domain, rows: Array) -> tuple[Array, Array]:
    """For each row or state: is it a goal, and the domain's cheap lower bound."""
    goals, bounds = np.empty(len(rows), np.bool_), np.empty(len(rows))
    _inspect(domain.rules)(domain.data, as_rows(domain, rows), goals, bounds)
    return goals, bounds


def features_of(domain: Domain, states: Array) -> Array:
    """(count, features) uint8."""
    features, rows = domain.features(), to_rows(domain, states)
    out = np.empty((len(rows), features.count), np.uint8)
    _describe(features)(domain.data, rows, out, np.zeros(features.work_size, np.int32))
    return out


def successors(domain: Domain, rows: Array, banned: Array | None = None) -> Successors:
    """Of rows or states. `banned` (int32) holds an action for each to leave out, or NO_ACTION."""
    rows = as_rows(domain, rows)
    banned = np.full(len(rows), NO_ACTION, np.int32) if banned is None else banned
    kernel, first = _expand(domain.rules), np.zeros(len(rows) + 1, np.int64)
    size = len(rows) * min(domain.branching, 4)  # a guess: a graph's greatest degree may be far from usual
    while True:
        children = np.empty((size, domain.rules.width), rows.dtype)
        out = Successors(first, children, np.empty(size, np.int32), np.empty(size))
        count = kernel(domain.data, rows, banned, out)
        if count <= size:
            return Successors(first, out.rows[:count], out.actions[:count], out.costs[:count])
        size = count


def walk(domain: Domain, rows: Array, last: Array, steps: Array, rng: np.random.Generator) -> Array:
    """Move row i by steps[i] random moves in place, and return their costs. A dead end stays where it is.

    No move undoes the one before it, or is `redundant` after it. `last` (int32) holds each row's latest
    action, or NO_ACTION.
    """
    if as_rows(domain, rows) is not rows:
        raise InputError("walk moves rows in place; make them of your states with to_rows(domain, states)")
    costs = np.zeros(len(rows))
    seeds = rng.integers(2**64, size=len(rows), dtype=np.uint64)
    _walk(domain.rules)(domain.data, rows, last, steps.astype(np.int64), seeds, costs)
    return costs


def goal_rows(domain: Domain, count: int, rng: np.random.Generator) -> Array:
    """(count, width) rows of goals that are drawn at random."""
    return to_rows(domain, domain.random_goals(count, rng))


def scramble(domain: Domain, steps: Array, rng: np.random.Generator) -> Array:
    """(count, cells) states that lie steps[i] random moves before the goal."""
    rows = goal_rows(domain, len(steps), rng)
    walk(domain.backward(), rows, np.full(len(steps), NO_ACTION, np.int32), steps, rng)
    return rows[:, : domain.rules.cells]


def replay(domain: Domain, start: Array, actions: Sequence[int]) -> tuple[Array, Array]:
    """The (moves + 1, cells) states of a solution and its (moves,) costs. Raises InputError if it is none."""
    path, costs = replay_rows(domain, to_rows(domain, start[None])[0], np.array(actions, np.int64))
    return path[:, : domain.rules.cells], costs


def replay_rows(domain: Domain, row: Array, actions: Array) -> tuple[Array, Array]:
    """As `replay`, with rows for states."""
    path, costs = np.empty((len(actions) + 1, len(row)), row.dtype), np.empty(len(actions))
    path[0] = row
    if not _replay(domain.rules)(domain.data, path, actions, costs):
        raise InputError(f"the moves do not lead from {domain.format(row[: domain.rules.cells])} to the goal")
    return path, costs


@cache
def copy_hook(rules: Rules) -> Hook:
    """(source, target): copies a row."""
    words = rules.words

    @hook
    def copy(source: Array, target: Array) -> None:
        for i in range(words):
            store_word(target, i, load_word(source, i))

    return copy


@cache
def undoing_hook(rules: Rules) -> Hook:
    """(action) -> the action that undoes it; NO_ACTION if there is none, and for NO_ACTION."""
    known, table = rules.undoing is not None, np.array([NO_ACTION, *(rules.undoing or ())], np.int32)

    @hook
    def undoing(action: int) -> int:
        return table[np.uintp(action + 1)] if known else NO_ACTION

    return undoing


@cache
def _derive(rules: Rules) -> Kernel:
    derive = rules.derive

    def derive_all(data: Any, rows: Array) -> None:
        for i in range(len(rows)):
            derive(data, rows[i])

    return Kernel(derive_all)


@cache
def _inspect(rules: Rules) -> Kernel:
    is_goal, bound = rules.is_goal, rules.bound

    def inspect_all(data: Any, rows: Array, goals: Array, bounds: Array) -> None:
        for i in range(len(rows)):
            goals[i] = is_goal(data, rows[i])
            bounds[i] = bound(data, rows[i])

    return Kernel(inspect_all)


@cache
def _describe(features: Features) -> Kernel:
    write = features.write

    def describe_all(data: Any, rows: Array, out: Array, work: Array) -> None:
        for i in range(len(rows)):
            write(data, rows[i], out[i], work)

    return Kernel(describe_all)


@cache
def _expand(rules: Rules) -> Kernel:
    action_count, cost, apply, copy = rules.action_count, rules.cost, rules.apply, copy_hook(rules)

    def expand(data: Any, rows: Array, banned: Array, out: Successors) -> int:
        count = 0
        for i in range(len(rows)):
            for action in range(action_count(data, rows[i])):
                step = cost(data, rows[i], action)
                if step >= 0 and action != banned[i]:
                    if count < len(out.rows):
                        copy(rows[i], out.rows[count])
                        apply(data, out.rows[count], action)
                        out.actions[count] = action
                        out.costs[count] = step
                    count += 1
            out.first[i + 1] = count
        return count

    return Kernel(expand)


@cache
def _walk(rules: Rules) -> Kernel:
    action_count, cost, apply, undoing = rules.action_count, rules.cost, rules.apply, undoing_hook(rules)
    side = max(map(max, rules.redundant), default=-1) + 2
    pairs = np.zeros((side, side), np.bool_)  # the last row and column stand for all other actions
    for pair in rules.redundant:
        pairs[pair] = True

    @hook
    def is_option(data: Any, row: Array, last: int, action: int) -> bool:
        redundant = side > 1 and pairs[min(last, side - 1), min(action, side - 1)]
        return (cost(data, row, action) >= 0) & (action != undoing(last)) & (not redundant)

    @hook
    def choose(data: Any, row: Array, last: int, draw: Any) -> int:
        """The legal action that the 32 random bits of `draw` pick, or NO_ACTION."""
        options = 0
        for action in range(action_count(data, row)):
            options += is_option(data, row, last, action)
        skip, chosen = (draw * options) >> 32, 0
        for action in range(action_count(data, row)):
            skip -= is_option(data, row, last, action)
            chosen += skip >= 0
        return chosen if options else NO_ACTION

    def walk_all(data: Any, rows: Array, last: Array, steps: Array, seeds: Array, costs: Array) -> None:
        for i in range(len(rows)):
            row, seed = rows[i], seeds[i]
            for _ in range(steps[i]):
                seed = seed * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)  # Knuth's MMIX
                last[i] = action = choose(data, row, last[i], np.int64(seed >> np.uint64(32)))
                if action != NO_ACTION:
                    costs[i] += cost(data, row, action)
                    apply(data, row, action)

    return Kernel(walk_all)


@cache
def _replay(rules: Rules) -> Kernel:
    action_count, cost, apply, is_goal = rules.action_count, rules.cost, rules.apply, rules.is_goal
    copy = copy_hook(rules)

    def follow(data: Any, path: Array, actions: Array, costs: Array) -> bool:
        for i in range(len(actions)):
            if not 0 <= actions[i] < action_count(data, path[i]) or cost(data, path[i], actions[i]) < 0:
                return False
            costs[i] = cost(data, path[i], actions[i])
            copy(path[i], path[i + 1])
            apply(data, path[i + 1], actions[i])
        return is_goal(data, path[len(actions)])

    return Kernel(follow)
