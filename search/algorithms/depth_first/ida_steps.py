"""Two choices that specialise a depth-first kernel: how it moves, and how it gets a child's h."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np

from search.algorithms.evaluation import Evaluation, evaluation_hook
from search.algorithms.proofs import MISDECLARED
from search.compiler.intrinsics import load_word
from search.domain import Array, Rules
from search.errors import InputError
from search.expansion import copy_hook, undoing_hook
from search.heuristic import Estimator
from search.jit import Hook, hook
from search.rounding import rounded_up
from search.structures.automaton import END


class Walk(NamedTuple):
    """One thread's depth-first walk. What is not needed for its kind of moves or estimates has no columns."""

    row: Array  # (width,): the current node, changed in place
    frames: Array  # (depths,) records of the nodes on the path
    memos: Array  # (depths, memo size)
    values: Array  # (depths, branching): the h of each child, by action
    options: Array  # (depths, branching) records of the children, for a search that picks among them
    option_memos: Array  # (depths, branching, memo size), or with no columns if that is too much to keep
    children: Array  # (branching, width)
    actions: Array  # (branching,): of `children`
    evaluation: Evaluation
    edges: Array  # of the automaton
    tickets: Array  # (1,) int64, shared by the threads: how many subtrees have been claimed
    progress: Array  # (1,) records


class Moves(NamedTuple):
    next: Hook  # (data, walk, depth, cursor) -> action or END, its cost, the next cursor, the child's cursor
    may_go_on: Hook  # (walk, cursor) -> False only if `next` would give END
    is_cycle: Hook  # (walk, depth) -> whether walk.row is on the path down to `depth`


class Estimates(NamedTuple):
    prepare: Hook  # (data, walk, depth, cursor) -> the number of children put in walk.children and evaluated
    store: Hook  # (walk, depth, that number)
    child_h: Hook  # (walk, depth, action, h)


@hook
def _next_edge(data: Any, walk: Walk, depth: int, cursor: int) -> tuple[int, int, int, int]:
    edge = walk.edges[np.uintp(cursor)]
    return edge.action, 1, cursor + 1, edge.next


@hook
def _has_edge(walk: Walk, cursor: int) -> bool:
    return walk.edges[np.uintp(cursor)].action != END


@hook
def _never(walk: Walk, depth: int) -> bool:
    return False


@hook
def _always(walk: Walk, cursor: int) -> bool:
    return True


# A cursor is a place in the automaton's edges, and moves cost 1.
AUTOMATON_MOVES = Moves(_next_edge, _has_edge, _never)


@cache
def plain_moves(rules: Rules, whole: bool) -> Moves:
    """A cursor is an action. The path is never crossed, so even cycles of zero cost end."""
    action_count, cost, words, undoing = rules.action_count, rules.cost, rules.words, undoing_hook(rules)

    @hook
    def next_move(data: Any, walk: Walk, depth: int, cursor: int) -> tuple[int, Any, int, int]:
        back = undoing(walk.frames[depth - 1].action) if depth else END
        for action in range(cursor, action_count(data, walk.row)):
            step = cost(data, walk.row, action)
            if step >= 0 and action != back:
                if whole and step != int(step):
                    raise InputError(MISDECLARED)
                return action, step, action + 1, 0
        return END, 0, cursor, 0

    @hook
    def is_cycle(walk: Walk, depth: int) -> bool:
        for above in range(depth, -1, -1):
            difference = np.uint64(0)
            for i in range(words):
                difference |= load_word(walk.row, i) ^ load_word(walk.frames[above].row, i)
            if difference == 0:
                return True
        return False

    return Moves(next_move, _always, is_cycle)


@cache
def incremental_estimates(estimator: Estimator) -> Estimates:
    """A child's h is known before the move, so half of all children are never made."""
    update, estimate = estimator.update, estimator.estimate
    assert update is not None
    has_memo = estimator.memo_size > 0

    @hook
    def prepare(data: Any, walk: Walk, depth: int, cursor: int) -> int:
        if has_memo and depth == 0:
            estimate(walk.evaluation.data, walk.row, walk.memos[0])
        return 0

    @hook
    def store(walk: Walk, depth: int, count: int) -> None:
        pass

    @hook
    def child_h(walk: Walk, depth: int, action: int, h: Any) -> Any:
        memos, at = walk.memos, np.uintp(depth)
        return update(walk.evaluation.data, walk.row, action, h, memos[at], memos[np.uintp(depth + 1)])

    return Estimates(prepare, store, child_h)


@cache
def batch_estimates(rules: Rules, estimator: Estimator | None, moves: Moves, whole: bool) -> Estimates:
    """The children of a node are evaluated together when it is expanded."""
    apply, copy, next_move, evaluate = rules.apply, copy_hook(rules), moves.next, evaluation_hook(estimator)

    @hook
    def prepare(data: Any, walk: Walk, depth: int, cursor: int) -> int:
        count = 0
        while True:
            action, _, cursor, _ = next_move(data, walk, depth, cursor)
            if action == END:
                evaluate(walk.evaluation, walk.children, count)
                return count
            copy(walk.row, walk.children[np.uintp(count)])
            apply(data, walk.children[np.uintp(count)], action)
            walk.actions[np.uintp(count)] = action
            count += 1

    @hook
    def store(walk: Walk, depth: int, count: int) -> None:
        for i in range(count):
            h = walk.evaluation.values[i]
            walk.values[np.uintp(depth), np.uintp(walk.actions[i])] = finite_h(h, whole)

    @hook
    def child_h(walk: Walk, depth: int, action: int, h: Any) -> Any:
        return walk.values[np.uintp(depth), np.uintp(action)]

    return Estimates(prepare, store, child_h)


@hook
def finite_h(h: float, whole: bool) -> float:
    """Infinity becomes more than any cost. Where every cost is whole, rounding up keeps an admissible h
    admissible, and saves iterations."""
    return rounded_up(min(h, 2.0**48)) if whole else min(h, 1e300)
