"""One iteration of IDA*: a depth-first walk of the nodes with f within the bound, which can pause.

For threads to share an iteration, each walks the whole top of the tree and numbers the nodes at the *split*
depth as it meets them. It goes below one only if it holds that number's ticket, and then takes the next
free ticket. So nothing is queued or copied, and no thread is idle while a subtree is left.
"""

from functools import cache
from typing import Any

import numpy as np

from search.algorithms.depth_first.ida_steps import Estimates, Moves, Walk
from search.compiler.intrinsics import atomic_add
from search.domain import Rules
from search.expansion import copy_hook
from search.jit import Hook, Kernel, hook
from search.structures.automaton import END

EXHAUSTED, FOUND, PAUSED, FULL, EVALUATE = range(5)  # why the kernel returned


@cache
def progress_dtype(number: Any, *more: tuple[str, Any]) -> np.dtype[Any]:
    """`cut` is the least f above the bound. No node whose h is above `goal_h` is a goal. `staged` is the
    number of children that Python is evaluating, and `met` that of the nodes met at the split depth."""
    counts = ("depth", "deepest", "expanded", "generated", "evaluated", "staged", "split", "met", "ticket")
    numbers = [(name, number) for name in ("bound", "cut", "goal_h")]
    return np.dtype([*numbers, *((name, np.int64) for name in counts), *more], align=True)


@cache
def frame_dtype(rules: Rules, number: Any, *more: tuple[str, Any]) -> np.dtype[Any]:
    """`cursor` is that of the node's next move, and `action` its latest. `resume` is the depth of the nearest
    ancestor that has moves left, or -1: backtracking is one jump, with no loop for the processor to guess."""
    numbers = [("g", number), ("h", number), *((name, np.int64) for name in ("cursor", "resume", "action"))]
    return np.dtype([*numbers, ("row", np.uint64, (rules.words,)), *more], align=True)


@cache
def ida_kernel(rules: Rules, moves: Moves, estimates: Estimates, needs_python: bool) -> Kernel:
    return walk_kernel(arrival_hook(rules), _advance(rules, moves, estimates), estimates, needs_python)


@cache
def arrival_hook(rules: Rules) -> Hook:
    is_goal = rules.is_goal

    @hook
    def has_arrived(data: Any, walk: Walk, g: Any) -> bool:
        return is_goal(data, walk.row)

    return has_arrived


def walk_kernel(has_arrived: Hook, advance: Hook, estimates: Estimates, needs_python: bool) -> Kernel:
    """(data, walk, pause) -> why it returned. It starts and stops at a node that is yet to be expanded.

    `advance` picks the next such node, which is all that the depth-first searches differ in.
    """
    prepare, store = estimates.prepare, estimates.store

    def depth_first(data: Any, walk: Walk, pause: int) -> int:
        progress = walk.progress[0]
        depth, expanded, generated, cut = progress.depth, progress.expanded, progress.generated, progress.cut
        frame, limits, goal_h = walk.frames[depth], (progress.bound, progress.split), progress.goal_h
        node, deepest, outcome = (
            (depth, frame.cursor, frame.g, frame.h, frame.resume),
            progress.deepest,
            EXHAUSTED,
        )
        while depth >= 0:
            if needs_python and progress.staged:
                count, progress.staged = progress.staged, 0
            else:
                if node[3] <= goal_h and has_arrived(data, walk, node[2]):
                    outcome = FOUND
                    break
                if generated >= pause:
                    outcome = PAUSED
                    break
                if depth > deepest:
                    if depth + 1 == len(walk.frames):
                        outcome = FULL
                        break
                    deepest = depth
                count = prepare(data, walk, depth, node[1])
                progress.evaluated += count
                if needs_python and count:
                    progress.staged, outcome = count, EVALUATE
                    break
            store(walk, depth, count)
            expanded += 1
            node, generated, cut = advance(data, walk, node, limits, generated, cut)
            depth = node[0]
        frame = walk.frames[max(depth, 0)]
        progress.depth, frame.cursor, frame.g, frame.h, frame.resume = node
        progress.expanded, progress.generated, progress.cut, progress.deepest = (
            expanded,
            generated,
            cut,
            deepest,
        )
        return outcome

    return Kernel(depth_first)


def _advance(rules: Rules, moves: Moves, estimates: Estimates) -> Hook:
    next_move, may_go_on, is_cycle = moves
    apply, copy, child_h = rules.apply, copy_hook(rules), estimates.child_h

    @hook
    def advance(data: Any, walk: Walk, node: Any, limits: Any, generated: int, cut: Any) -> Any:
        """Go on to the next node within the bound; its depth is -1 if there is none."""
        (depth, cursor, g, h, resume), (bound, split) = node, limits
        while True:
            action, step, cursor, first = next_move(data, walk, depth, cursor)
            if action == END:
                if resume < 0:
                    return (resume, cursor, g, h, resume), generated, cut
                depth, frame = resume, walk.frames[np.uintp(resume)]
                cursor, g, h, resume = frame.cursor, frame.g, frame.h, frame.resume
                copy(frame.row, walk.row)
                continue
            generated += 1
            estimate = child_h(walk, depth, action, h)
            if g + step + estimate > bound:
                cut = min(cut, g + step + estimate)
            elif depth != split or _claims(walk):
                frame = walk.frames[np.uintp(depth)]
                frame.cursor, frame.g, frame.h, frame.resume, frame.action = cursor, g, h, resume, action
                copy(walk.row, frame.row)
                apply(data, walk.row, action)
                if not is_cycle(walk, depth):
                    resume = depth if may_go_on(walk, cursor) else resume
                    return (depth + 1, np.int64(first), g + step, estimate, resume), generated, cut
                copy(frame.row, walk.row)

    return advance


@hook
def _claims(walk: Walk) -> bool:
    progress = walk.progress[0]
    if progress.ticket < progress.met:
        progress.ticket = atomic_add(walk.tickets, 0, 1)
    progress.met += 1
    return progress.ticket < progress.met
