"""The steps of a depth-first search that goes to the best child first, and so keeps each node's *options*."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np

from search.algorithms.depth_first.ida_kernel import frame_dtype, progress_dtype
from search.algorithms.depth_first.ida_steps import Estimates, Moves, Walk
from search.domain import Rules
from search.expansion import copy_hook
from search.jit import Hook, hook
from search.structures.automaton import END


class Records(NamedTuple):
    frame: np.dtype[Any]
    progress: np.dtype[Any]
    option: np.dtype[Any]


class OrderedSteps(NamedTuple):
    """`ranks` is the place of the first option of least f, that f, and the least f of the other options."""

    expand: Hook  # (data, walk, node, floor) -> ranks, and the number of options; no f is below `floor`
    rank: Hook  # (walk, depth) -> ranks
    enter: Hook  # (data, walk, depth, place) -> the child, whose row and frame are set but for `bound`


@cache
def records(rules: Rules, number: Any) -> Records:
    """A frame's `f` is that of the option that it came from, which is infinite for as long as it is entered.
    `size` counts its options, and `held` those of the frames above it too."""
    counts = [(name, np.int64) for name in ("size", "held", "place")]
    values = [(name, number) for name in ("f", "g", "h")]
    return Records(
        frame_dtype(rules, number, ("f", number), ("bound", number), ("second", number), *counts),
        progress_dtype(number, ("best", number), ("held", np.int64)),
        np.dtype([*values, ("action", np.int32), ("cursor", np.uint32)], align=True),
    )


@hook
def _ranked(ranks: Any, place: int, f: Any) -> Any:
    first, least, second = ranks
    return (place if f < least else first), min(f, least), min(second, max(f, least))


@cache
def ordered_steps(
    rules: Rules, moves: Moves, estimates: Estimates, number: Any, memo_size: int
) -> OrderedSteps:
    next_move, child_h, apply, copy = moves.next, estimates.child_h, rules.apply, copy_hook(rules)
    infinity = 2**62 if number is np.int64 else np.inf

    @hook
    def expand(data: Any, walk: Walk, node: Any, floor: Any) -> Any:
        depth, cursor, g, h, above = node
        frame, ranks, size = walk.frames[np.uintp(depth)], (0, number(infinity), number(infinity)), 0
        while True:
            action, step, cursor, first = next_move(data, walk, depth, cursor)
            if action == END:
                break
            option = walk.options[np.uintp(depth), np.uintp(size)]
            child_g, estimate = number(g + step), number(child_h(walk, depth, action, h))
            f = max(child_g + estimate, floor)
            option.f, option.g, option.h, option.action, option.cursor = f, child_g, estimate, action, first
            for i in range(memo_size if walk.option_memos.shape[1] else 0):
                walk.option_memos[np.uintp(depth), np.uintp(size), i] = walk.memos[np.uintp(depth + 1), i]
            ranks = _ranked(ranks, size, f)
            size += 1
        frame.size, frame.held = size, above + size
        walk.progress[0].held = max(walk.progress[0].held, above + size)
        copy(walk.row, frame.row)
        return ranks, size

    @hook
    def rank(walk: Walk, depth: int) -> Any:
        ranks = 0, number(infinity), number(infinity)
        for place in range(walk.frames[np.uintp(depth)].size):
            ranks = _ranked(ranks, place, walk.options[np.uintp(depth), np.uintp(place)].f)
        return ranks

    @hook
    def enter(data: Any, walk: Walk, depth: int, place: int) -> Any:
        frame, below = walk.frames[np.uintp(depth)], walk.frames[np.uintp(depth + 1)]
        option = walk.options[np.uintp(depth), np.uintp(place)]
        action, g, h = np.int64(option.action), option.g, option.h
        frame.place, frame.action, below.f, below.g, below.h = place, action, option.f, g, h
        option.f = infinity
        copy(frame.row, walk.row)
        if memo_size and walk.option_memos.shape[1]:
            for i in range(memo_size):
                walk.memos[np.uintp(depth + 1), i] = walk.option_memos[np.uintp(depth), np.uintp(place), i]
        elif memo_size:
            child_h(walk, depth, action, frame.h)
            walk.progress[0].evaluated += 1
        apply(data, walk.row, action)
        return depth + 1, np.int64(option.cursor), g, h, frame.held

    return OrderedSteps(expand, rank, enter)
