"""Thousands of narrow beam searches in lock step: the source of backups, solutions and visited states.

They keep no closed list, and only drop twins within a layer and the move back.
"""

from typing import NamedTuple

import numpy as np

from search.domain import NO_ACTION, Array, Domain
from search.expansion import Successors, inspect, successors
from search.heuristic import Heuristic
from search.jit import Kernel, hook
from search.rounding import noise

_NODE = np.dtype([("f", np.float64), ("g", np.float64), ("parent", np.int32), ("child", np.int32)])


class Beams(NamedTuple):
    """The current layers of all searches. The states of one search are consecutive, the best first."""

    rows: Array  # (states, width)
    search: Array  # (states,) whose state it is
    g: Array  # (states,)
    f: Array  # (states,) g + h
    banned: Array  # (states,) int32: the move back
    parent: Array  # (states,) int32: its place in the layers before

    def where(self, mask: Array) -> "Beams":
        return Beams(*(np.compress(mask, field, axis=0) for field in self))


class Outlook(NamedTuple):
    found: Array  # (searches,) the cost of the cheapest solution, or infinity
    promised: Array  # (searches,) the least f of the last layer, or infinity
    path_rows: Array  # the states along those solutions, if asked for
    path_costs: Array  # and what is left to pay from each
    path_searches: Array  # and whose solution it is on
    expanded: int  # by all the searches


def start_beams(rows: Array, searches: Array) -> Beams:
    zeros, none = np.zeros(len(rows)), np.full(len(rows), NO_ACTION, np.int32)
    return Beams(rows, searches, zeros, zeros, none, none)


def advance(
    domain: Domain,
    heuristic: Heuristic | None,
    beams: Beams,
    width: int,
    actions: int = 0,
    moves_back: bool = True,
) -> tuple[Array, Beams]:
    """(states, 1 + actions) one-step backups, and the next layers. With no heuristic, h is 0.

    A state's first backup is through its best move (infinity if it has none), and the others are through each
    action (NaN if it is illegal). Without `moves_back` they leave out the move back, which saves its value.
    """
    children = successors(domain, beams.rows, None if moves_back else beams.banned)
    values = np.zeros(len(children.rows)) if heuristic is None else heuristic.of_rows(children.rows)
    backups, nodes = np.full((len(beams.rows), 1 + actions), np.nan), np.empty(len(values), _NODE)
    nodes = nodes[: _select(beams, children, values, width, backups, nodes)]
    f, g, parent, child = (np.ascontiguousarray(nodes[name]) for name in ("f", "g", "parent", "child"))
    inverse, last = domain.rules.undoing, children.actions[child]
    banned = np.full_like(last, NO_ACTION) if inverse is None else np.array(inverse, np.int32)[last]
    return backups, Beams(children.rows.take(child, axis=0), beams.search[parent], g, f, banned, parent)


def look_ahead(
    domain: Domain,
    heuristic: Heuristic,
    rows: Array,
    steps: int,
    width: int,
    *,
    paths: bool = False,
    patience: int = 0,
) -> Outlook:
    """Search from each row for `steps` layers, or until nothing promises to beat its solution.

    With a `patience`, a search is looked at after every so many layers, and ends unless its h is a new low.
    """
    beams, layers, expanded = start_beams(rows, np.arange(len(rows))), [], 0
    found, promised, lowest = np.full((3, len(rows)), np.inf)
    for step in range(steps + 1):
        goals = inspect(domain, beams.rows)[0]
        np.minimum.at(found, beams.search[goals], beams.g[goals])
        hopeful = ~goals & (beams.f < found[beams.search])
        if patience and step % patience == 1:
            earlier = lowest.copy()
            np.minimum.at(lowest, beams.search, beams.f - beams.g)
            hopeful &= (lowest < earlier - noise(lowest))[beams.search]
        if not hopeful.all():
            beams = beams.where(hopeful)
        if step == steps or not len(beams.rows):
            break
        all_fit = (
            step == 0 and steps > 1 and not patience and width >= domain.branching
        )  # so none needs a value
        before, beams = beams, advance(domain, None if all_fit else heuristic, beams, width, 0, False)[1]
        expanded += len(before.rows)
        if paths:
            layers.append((before, beams.where(inspect(domain, beams.rows)[0])))
    np.minimum.at(promised, beams.search, beams.f)

    on_paths, on_path = [(rows[:0], found[:0], beams.search[:0])], np.empty(0, np.int32)
    for layer, ends in reversed(layers):
        on_path = np.union1d(on_path, ends.parent[ends.g == found[ends.search]])
        searches = layer.search[on_path]
        on_paths.append((layer.rows[on_path], found[searches] - layer.g[on_path], searches))
        on_path = layer.parent[on_path]
    path_rows, path_costs, path_searches = map(np.concatenate, zip(*on_paths, strict=True))
    return Outlook(found, promised, path_rows, path_costs, path_searches, expanded)


@hook
def same_rows(rows: Array, first: int, second: int) -> bool:
    difference = 0
    for cell in range(rows.shape[1]):
        difference |= rows[first, cell] ^ rows[second, cell]
    return difference == 0


@hook
def _place(nodes: Array, first: int, count: int, f: float, rows: Array, child: int) -> int:
    """Where the child belongs in the sorted nodes[first:count]; -1 if it is there already."""
    place = count
    while place > first and nodes[place - 1].f > f:
        place -= 1
    for other in range(place - 1, first - 1, -1):
        if nodes[other].f != f:
            break
        if same_rows(rows, child, nodes[other].child):
            return -1
    return place


@Kernel
def _select(
    beams: Beams, children: Successors, values: Array, width: int, backups: Array, nodes: Array
) -> int:
    """Back up every parent, and keep the `width` best children of each search. Returns how many."""
    first = count = 0
    for parent in range(len(beams.rows)):
        if parent and beams.search[parent] != beams.search[parent - 1]:
            first = count
        best = np.inf
        for child in range(children.first[parent], children.first[parent + 1]):
            backup = children.costs[child] + values[child]
            best = min(best, backup)
            if backups.shape[1] > 1:
                backups[parent, 1 + children.actions[child]] = backup
            if width and children.actions[child] != beams.banned[parent]:
                g = beams.g[parent] + children.costs[child]
                place = _place(nodes, first, count, g + values[child], children.rows, child)
                if first <= place < first + width:
                    count = min(count + 1, first + width)
                    for i in range(count - 1, place, -1):
                        nodes[i] = nodes[i - 1]
                    node = nodes[place]
                    node.f, node.g, node.parent, node.child = g + values[child], g, parent, child
        backups[parent, 0] = best
    return count
