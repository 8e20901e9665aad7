"""Simplified memory-bounded A* (Russell, 1992): A* until memory is full, then a node out for each node in.

Each step makes the child of least f, of the deepest node on a tie, and expands it. A child's f is never below
the value that it was made for, and the search finishes with the deepest nodes of an f before it returns to
others, so it ends. Values are only compared and copied, so rounding cannot make it go round in circles.
"""

import math
from functools import cache
from typing import Any

import numpy as np

from search.algorithms.child_batch import ChildBatch, child_batch_hooks, new_child_batch
from search.algorithms.depth_first.ida_steps import finite_h
from search.algorithms.depth_first.stack import start_h
from search.algorithms.run import Pace, Run, require_count
from search.algorithms.sma_star.tree import (
    BEST,
    NONE,
    SHELVED,
    WORST,
    Tree,
    changed,
    crowd,
    first,
    new_tree,
    node_bytes,
    tree_hooks,
)
from search.domain import NO_ACTION, Array, Domain, Rules
from search.heuristic import Estimator, Heuristic
from search.jit import Hook, Kernel, hook
from search.result import NO_LIMITS, Limits, Result, Status
from search.rounding import cheaper
from search.structures.packing import packing

_EXHAUSTED, _FOUND, _PAUSED, _EVALUATE = range(4)
_MOST_NODES = 2**26


def sma_star(
    domain: Domain,
    heuristic: Heuristic,
    start: Array,
    *,
    nodes: int | None = None,
    limits: Limits = NO_LIMITS,
) -> Result:
    """Holds at most `nodes` states, and no more than fit in the memory limit.

    With an admissible heuristic it returns a cheapest path among those of at most that many states. Unless
    that is proved optimal among all paths, the status is `memory_limit`.
    """
    if nodes is not None:
        require_count("nodes", nodes)
    run = Run(domain, heuristic, start, limits)
    if result := run.trivial_result():
        return result
    size, capacity = node_bytes(domain.rules, domain.branching), nodes or _MOST_NODES
    if not run.affords(size * capacity):
        capacity = int(run.most_bytes // size)
    return _search(run, heuristic, capacity) if capacity else run.result(Status.MEMORY_LIMIT)


def _search(run: Run, heuristic: Heuristic, capacity: int) -> Result:
    domain, dead_end = run.domain, start_h(math.inf, run.whole_costs)
    tree = new_tree(domain.rules, domain.branching, capacity)

    def parts() -> tuple[ChildBatch, Hook]:
        batch = new_child_batch(heuristic, domain.branching)
        return batch, _kernel(domain.rules, heuristic.estimator).specialise(domain.data, tree, batch, True, 0)

    batch, kernel = run.borrow(sma_star, parts)
    batch.evaluation.memo.fill(0)
    batch.child_memo.fill(0)
    progress, pace = tree.progress[0], Pace(run)
    progress["f"] = start_h(run.h, run.whole_costs)
    # With unit costs, f is a number of moves: no need to follow a path until it runs out of room.
    progress["hopeless"] = capacity if domain.unit_costs and heuristic.admissible else dead_end
    batch.parent[:] = run.row
    while not (status := run.limit_reached(generated := int(progress["generated"]))):
        outcome = kernel(domain.data, tree, batch, run.whole_costs, pace.next_pause(generated))
        if outcome == _EVALUATE:
            batch.evaluation.values[: progress["staged"]] = heuristic.of_rows(
                batch.rows[: progress["staged"]]
            )
        elif outcome != _PAUSED:
            break
    least, actions = float(min(progress["f"], progress["cut"])), None
    if status is None and outcome == _FOUND:
        actions, cost = _path(tree), float(tree.nodes["g"][progress["current"]])
        is_proved = progress["cut"] >= cost or not cheaper(progress["cut"], cost)
        status = Status.SOLVED if is_proved or not heuristic.admissible else Status.MEMORY_LIMIT
        least = math.inf if is_proved else least
    elif status is None and least < dead_end:
        status = Status.MEMORY_LIMIT
    elif status is None:
        status = Status.UNSOLVABLE if heuristic.admissible or least >= SHELVED else Status.GAVE_UP
    counts = {name: int(progress[name]) for name in ("expanded", "generated")}
    counts |= {"evaluated": 1 + counts["generated"], "stored": int(progress["used"])}
    return run.result(status, actions, frontier=least if heuristic.admissible else 0.0, **counts)


def _path(tree: Tree) -> list[int]:
    parents, actions = tree.nodes["parent"].data, tree.nodes["action"].data
    path, node = [], tree.progress["current"].item()
    while parents[node] != NONE:
        path.append(actions[node])
        node = parents[node]
    return path[::-1]


@cache
def _kernel(rules: Rules, estimator: Estimator | None) -> Kernel:
    (add_children, evaluate), is_goal = child_batch_hooks(rules, estimator), rules.is_goal
    make_next, needs_python = _next_node(rules), estimator is None

    def search(data: Any, tree: Tree, batch: ChildBatch, whole: bool, pause: int) -> int:
        progress = tree.progress[0]
        while True:
            if not progress.staged:
                if progress.generated >= pause:
                    return _PAUSED
                if not make_next(data, tree, batch.parent):
                    return _EXHAUSTED
                if is_goal(data, batch.parent):
                    return _FOUND
                progress.staged = add_children(data, batch, 0, tree.nodes[progress.current].action)
                progress.expanded += 1
                progress.generated += progress.staged
                evaluate(batch.evaluation, batch.rows, progress.staged)
                if needs_python and progress.staged:
                    return _EVALUATE
            node = tree.nodes[progress.current]
            tree.values[progress.current, :] = np.inf
            for i in range(progress.staged):
                f = max(node.g + batch.costs[i] + finite_h(batch.evaluation.values[i], whole), progress.f)
                if node.depth + 1 == len(tree.nodes):
                    progress.cut = min(progress.cut, f)
                else:
                    tree.values[progress.current, batch.actions[i]] = f
            progress.staged = 0
            changed(tree, progress.current)

    return Kernel(search)


def _next_node(rules: Rules) -> Hook:
    cost, apply, (link, drop, rivalry) = rules.cost, rules.apply, tree_hooks(rules)
    words, pack, unpack = packing(rules).words, packing(rules).pack, packing(rules).unpack

    @hook
    def make_next(data: Any, tree: Tree, row: Array) -> bool:
        """Put the best child in the tree as `current`, and in `row`. At first, `row` holds the start."""
        progress, parent, action, g, depth = tree.progress[0], NONE, NO_ACTION, 0.0, 0
        pack(row, tree.key)
        while progress.used:
            parent = first(tree, BEST)
            above = tree.nodes[parent]
            progress.f, action = above.f, 0
            if above.f >= progress.hopeless:
                return False
            while tree.values[parent, action] != above.f:
                action += 1
            unpack(data, above.key, row)
            g, depth = above.g + cost(data, row, action), above.depth + 1
            apply(data, row, action)
            pack(row, tree.key)
            verdict = rivalry(tree, parent, action, g)
            is_new = verdict == 0
            tree.values[parent, action] = np.inf if is_new else verdict
            above.children += is_new
            changed(tree, parent)
            if is_new:
                break
        if progress.used < len(tree.nodes):
            progress.current = progress.used
            progress.used += 1
        else:
            crowd(tree)
            progress.current = first(tree, WORST)
            drop(tree, progress.current)
        node = tree.nodes[progress.current]
        node.g, node.f, node.parent, node.action, node.depth, node.children = g, 0.0, parent, action, depth, 0
        for k in range(words):
            node.key[k] = tree.key[k]
        link(tree, progress.current)
        return True

    return make_next
