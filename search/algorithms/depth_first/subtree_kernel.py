"""Counts the nodes of IDA*'s subtrees, a batch at a time.

A walk asks of each child whether it is within the bound, and the processor often guesses wrong. But a subtree
without a goal has the same nodes in any order. So this takes many moves of one depth off a stack, estimates
their children in one loop, and makes those within the bound in another. Neither has such a question. It
keeps no paths, and only notes that there is a goal. Moves cost 1.
"""

from functools import cache
from typing import Any, NamedTuple

import numpy as np

from search.algorithms.depth_first.ida_kernel import EXHAUSTED, FOUND, PAUSED
from search.compiler.intrinsics import atomic_add
from search.domain import Array, Rules
from search.expansion import copy_hook
from search.heuristic import Estimator
from search.jit import Kernel, hook

# `depth` counts from the subtree's root, whose g is `root_g` and whose number is `ticket`. `most` nodes have
# been held at once. The rest are as in a walk.
_COUNTS = ("bound", "cut", "goal_h", "root_g", "depth", "ticket", "most", "generated")
PROGRESS = np.dtype([(name, np.int64) for name in _COUNTS], align=True)
LEVEL = np.dtype([("nodes", np.int64), ("moves", np.int64)], align=True)  # where each stack ends
_PARENT = 32  # a move is its parent's place, shifted by this, plus its edge of the automaton


class Forest(NamedTuple):
    """What the threads share."""

    roots: Array  # records of `node_dtype`
    counts: Array  # (roots,) records: the `expanded` and the `generated` nodes of each subtree
    tickets: Array  # (1,) int64: how many subtrees have been claimed
    edges: Array


class Stacks(NamedTuple):
    """One thread's. Depth d has what lies between the ends in levels[d] and in levels[d + 1]."""

    nodes: Array  # records of `node_dtype`
    moves: Array  # uint64: those yet to be tried
    levels: Array  # LEVEL
    kept: Array  # (the size of a batch,) uint64: its moves whose children are within the bound
    progress: Array  # (1,) PROGRESS


@cache
def node_dtype(rules: Rules, memo_size: int) -> np.dtype[Any]:
    arrays = [("row", rules.dtype, (rules.width,)), ("memo", np.int32, (memo_size + memo_size % 2,))]
    return np.dtype([("h", np.int32), ("cursor", np.uint32), *arrays], align=True)


@cache
def subtree_kernel(rules: Rules, estimator: Estimator, branching: int) -> Kernel:
    """(data, the heuristic's data, forest, stacks, pause) -> why it returned."""
    apply, is_goal, copy = rules.apply, rules.is_goal, copy_hook(rules)
    estimate, update = estimator.estimate, estimator.update
    assert update is not None

    @hook
    def push_moves(edges: Array, moves: Array, end: int, node: int, cursor: Any) -> int:
        for k in range(branching):  # too many, so that the loop's length is known
            moves[np.uintp(end + k)] = (node << _PARENT) + np.int64(cursor) + k
        return end + edges[cursor].left

    @hook
    def plant(tables: Any, forest: Forest, stacks: Stacks) -> None:
        progress, root = stacks.progress[0], stacks.nodes[0]
        stacks.nodes[0], progress.depth = forest.roots[np.uintp(progress.ticket)], 0
        if progress.root_g == 0:
            estimate(tables, root.row, root.memo)
        stacks.levels[1].nodes = 1
        stacks.levels[1].moves = push_moves(forest.edges, stacks.moves, 0, 0, root.cursor)
        forest.counts[np.uintp(progress.ticket)].expanded = 1

    @hook
    def keep_within_bound(
        tables: Any, edges: Array, stacks: Stacks, first: int, last: int, place: int
    ) -> int:
        """Of moves[first:last]. Their children's h and memos go to the nodes from `place` on. How many?"""
        progress, nodes, kept = stacks.progress[0], stacks.nodes, 0
        too_high = progress.bound - progress.root_g - progress.depth  # for the h of a child
        least = np.uint64(progress.cut - progress.bound - 1)
        for i in range(np.uintp(first), np.uintp(last)):
            move, child = stacks.moves[i], nodes[np.uintp(place + kept)]
            parent, action = nodes[move >> np.uint64(_PARENT)], np.int64(edges[np.uint32(move)].action)
            h = np.int64(update(tables, parent.row, action, np.int64(parent.h), parent.memo, child.memo))
            child.h, stacks.kept[np.uintp(kept)] = h, move
            least = min(least, np.uint64(h - too_high))  # a negative one is huge when read as unsigned
            kept += h - too_high < 0
        progress.cut = progress.bound + 1 + np.int64(least)
        return kept

    @hook
    def make_children(data: Any, edges: Array, stacks: Stacks, kept: int, place: int, end: int) -> int:
        """And push their moves, from `end` on. Returns the end of those, or -1 at a goal."""
        goal_h = stacks.progress[0].goal_h
        for i in range(kept):
            move, child = stacks.kept[np.uintp(i)], stacks.nodes[np.uintp(place + i)]
            edge = edges[np.uint32(move)]
            action, cursor = np.int64(edge.action), edge.next
            copy(stacks.nodes[move >> np.uint64(_PARENT)].row, child.row)
            apply(data, child.row, action)
            child.cursor, end = cursor, push_moves(edges, stacks.moves, end, place + i, cursor)
            if child.h <= goal_h and is_goal(data, child.row):
                return -1
        return end

    def count_subtrees(data: Any, tables: Any, forest: Forest, stacks: Stacks, pause: int) -> int:
        progress, levels = stacks.progress[0], stacks.levels
        while progress.generated < pause:
            if progress.depth < 0:
                progress.ticket = atomic_add(forest.tickets, 0, 1)
                if progress.ticket >= len(forest.roots):
                    return EXHAUSTED
                plant(tables, forest, stacks)
            if progress.depth + 2 >= len(levels):  # only a negative h leads here, and the walk can go deeper
                return FOUND
            depth = np.uintp(progress.depth)
            level, below = levels[depth + np.uintp(1)], levels[depth + np.uintp(2)]
            last, waiting = level.moves, level.moves - levels[depth].moves
            if waiting == 0:
                progress.depth -= 1
                continue
            size = waiting if waiting <= len(stacks.kept) else min(len(stacks.kept), waiting - waiting // 2)
            level.moves, counts = last - size, forest.counts[np.uintp(progress.ticket)]
            kept = keep_within_bound(tables, forest.edges, stacks, level.moves, last, level.nodes)
            counts.expanded, counts.generated = counts.expanded + kept, counts.generated + size
            progress.depth, progress.generated = progress.depth + 1, progress.generated + size
            below.nodes, progress.most = level.nodes + kept, max(progress.most, level.nodes + kept)
            below.moves = make_children(data, forest.edges, stacks, kept, level.nodes, level.moves)
            if below.moves < 0:
                return FOUND
        return PAUSED

    return Kernel(count_subtrees)
