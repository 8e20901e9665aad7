"""Distances to the goal for every number of a ranking, in a domain whose moves all cost one.

A ranking that gives several states one number is an abstraction, and its table is a pattern database.

Early layers *push*: the frontier marks its neighbours. Once few entries remain they *pull*: each looks for a
neighbour in the frontier, and stops at the first (Beamer, Asanovic and Patterson, 2012). A deep space, such
as a map, has thousands of thin layers. Those are kept as lists, so that time grows only as the table does.
"""

from functools import cache
from typing import Any, NamedTuple

import numpy as np

from search.compiler.intrinsics import prefetch
from search.distances.layers import Layer, fill_layers, find_equal, mark, unreached
from search.domain import Array, Domain, Ranking, Rules
from search.expansion import copy_hook, to_rows
from search.jit import Hook, Kernel, hook
from search.support.progress import Progress, silent

_BLOCK = 2048  # entries whose moves are made together, one action at a time, so that branches are predicted


class _Scratch(NamedTuple):
    places: Array  # (block,) of the entries being expanded, within the block
    rows: Array  # (block, width) their states
    children: Array  # (block, width)
    targets: Array  # (block,) the children's numbers


def sweep(
    domain: Domain, ranking: Ranking, *, depth: float = np.inf, threads: int = 1, progress: Progress = silent
) -> Array:
    """(ranking.size,) unsigned distances of at most `depth`; the other entries are `unreached`."""
    backward, rules = domain.backward(), domain.rules
    kernel = _expander(backward.rules, ranking.rank, ranking.unrank)
    data = backward.data, ranking_data(backward, ranking)
    can_pull = backward is domain and ranking.data is None  # one that was found may number what is no state

    def expand(layer: Layer, first: int, last: int) -> int:
        pull = can_pull and layer.remaining < 2 * layer.frontier
        sought = unreached(layer.table) if pull else layer.depth
        rows, children = np.zeros((2, _BLOCK, rules.width), rules.dtype)
        scratch = _Scratch(np.empty(_BLOCK, np.uint64), rows, children, np.empty(_BLOCK, np.uint64))
        return kernel(data, layer.table, layer.depth, sought, first, last, scratch)

    listed: dict[int, Array] = {}  # the entries of the layer that the latest thin one made, by its depth

    def expand_thin(layer: Layer) -> int:
        table, depth = layer.table, layer.depth
        entries = listed.pop(depth) if depth in listed else np.flatnonzero(table == depth)
        marked = np.empty(len(entries) * backward.branching, np.int64)
        follow = _follower(backward.rules, ranking.rank, ranking.unrank)
        count = follow(data, table, depth, entries, marked, np.zeros((2, rules.width), rules.dtype))
        listed.clear()
        listed[depth + 1] = marked[:count]
        return count

    goals = ranks(domain, ranking, domain.goals)
    return fill_layers(
        ranking.size,
        goals,
        expand,
        expand_thin=expand_thin,
        most_depth=depth,
        threads=threads,
        progress=progress,
    )


def ranking_data(domain: Domain, ranking: Ranking) -> tuple[Any, ...]:
    return domain.data if ranking.data is None else ranking.data


def ranks(domain: Domain, ranking: Ranking, states: Array) -> Array:
    """(count,) numbers for (count, cells) states."""
    numbers = np.empty(len(states), np.int64)
    _ranker(ranking.rank)(ranking_data(domain, ranking), to_rows(domain, states), numbers)
    return numbers


def unranks(domain: Domain, ranking: Ranking, numbers: Array) -> Array:
    """(count, cells) states for (count,) numbers."""
    rows = np.zeros((len(numbers), domain.rules.width), domain.rules.dtype)
    _unranker(ranking.unrank)(ranking_data(domain, ranking), numbers, rows)
    return np.ascontiguousarray(rows[:, : domain.rules.cells])


@cache
def _ranker(rank: Hook) -> Kernel:
    def rank_all(data: Any, rows: Array, numbers: Array) -> None:
        for i in range(len(rows)):
            numbers[i] = rank(data, rows[i])

    return Kernel(rank_all)


@cache
def _unranker(unrank: Hook) -> Kernel:
    def unrank_all(data: Any, numbers: Array, rows: Array) -> None:
        for i in range(len(rows)):
            unrank(data, numbers[i], rows[i])

    return Kernel(unrank_all)


@cache
def _follower(rules: Rules, rank: Hook, unrank: Hook) -> Kernel:
    action_count, cost, apply, derive = rules.action_count, rules.cost, rules.apply, rules.derive
    copy = copy_hook(rules)

    def follow(both: Any, table: Array, depth: int, entries: Array, marked: Array, rows: Array) -> int:
        (data, index), count, row, child = both, 0, rows[0], rows[1]
        for entry in entries:
            unrank(index, entry, row)
            derive(data, row)
            for action in range(action_count(data, row)):
                if cost(data, row, action) >= 0:
                    copy(row, child)
                    apply(data, child, action)
                    marked[count] = rank(index, child)
                    count += mark(table, marked[count], depth + 1)
        return count

    return Kernel(follow)


@cache
def _expander(rules: Rules, rank: Hook, unrank: Hook) -> Kernel:
    action_count, cost, apply, derive = rules.action_count, rules.cost, rules.apply, rules.derive
    copy = copy_hook(rules)

    @hook
    def move_all(data: Any, index: Any, table: Array, action: int, count: int, scratch: _Scratch) -> None:
        """A state that lacks the action is its own child, which marks nothing."""
        _, rows, children, targets = scratch
        for i in range(count):
            copy(rows[i], children[i])
            if action < action_count(data, rows[i]) and cost(data, rows[i], action) >= 0:
                apply(data, children[i], action)
        for i in range(count):
            targets[i] = rank(index, children[i])
            prefetch(table, targets[i])

    @hook
    def pull(table: Array, block: Array, depth: int, count: int, scratch: _Scratch) -> int:
        """The entries that are marked leave the scratch."""
        places, rows, _, targets = scratch
        kept = 0
        for i in range(count):
            found = table[targets[i]] == depth
            block[places[i]] = depth + 1 if found else block[places[i]]
            places[np.uintp(kept)] = places[i]
            copy(rows[i], rows[np.uintp(kept)])
            kept += not found
        return count - kept

    def expand(both: Any, table: Array, depth: int, sought: int, first: int, last: int, scratch: Any) -> int:
        (data, index), total = both, 0
        for start in range(first, last, _BLOCK):
            block, actions = table[start : min(start + _BLOCK, last)], 0
            count = find_equal(block, sought, scratch.places)
            for i in range(count):
                unrank(index, start + np.int64(scratch.places[i]), scratch.rows[i])
                derive(data, scratch.rows[i])
                actions = max(actions, action_count(data, scratch.rows[i]))
            for action in range(actions):
                move_all(data, index, table, action, count, scratch)
                if sought == depth:
                    for i in range(count):
                        total += mark(table, scratch.targets[i], depth + 1)
                else:
                    marked = pull(table, block, depth, count, scratch)
                    total, count = total + marked, count - marked
        return total

    return Kernel(expand)
