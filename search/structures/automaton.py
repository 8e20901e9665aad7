"""An automaton that allows only legal moves, and no move sequence known to be redundant.

A sequence is redundant if a shorter one, or an equally long one earlier in action order, has the same
effect (Taylor and Korf, 1993). No part of the first optimal solution is redundant, so it is never lost.

Breadth-first search from one state of each context gives a trie of the sequences that are not redundant.
Every suffix of one is in the trie too, so the automaton's state can be the latest moves, as many as the
trie is deep (Aho and Corasick, 1975). States that allow the same futures are then merged.
"""

from typing import NamedTuple

import numpy as np

from search.domain import Array, Domain
from search.expansion import successors, to_rows

END = -1  # the action of the edge that closes a state's list
# `left` counts the edges of the state from this one on, without the one that closes the list.
EDGE = np.dtype([("action", np.int16), ("left", np.int16), ("next", np.uint32)], align=True)


class Automaton(NamedTuple):
    edges: Array  # EDGE; a state is the place of its first edge, and its edges are in action order
    starts: dict[int, int]  # the state before any move, for each context from which the goal can be reached


class _Layer(NamedTuple):
    """Sequences of one length, in order of context and then of actions."""

    rows: Array  # where each leads from its root
    roots: Array
    last: Array  # its last action


def has_automaton(domain: Domain) -> bool:
    reversible = domain.unit_costs and domain.rules.inverse is not None
    return reversible and domain.branching < 2**15 and domain.contexts(domain.goal[None]) is not None


def build_automaton(domain: Domain, sequences: int) -> Automaton:
    """From about that many sequences. With 0, the only redundant move is the one back to the parent."""
    contexts, roots = _roots(domain)
    table, starts = _merged(_trie(domain, contexts, roots, sequences), len(roots))
    allowed = np.column_stack([table >= 0, np.ones(len(table), np.bool_)])
    first = np.cumsum(allowed.sum(axis=1)) - allowed.sum(axis=1)
    states, actions = np.nonzero(allowed)
    edges = np.empty(len(states), EDGE)
    edges["action"] = np.where(actions < domain.branching, actions, END)
    edges["left"] = (first + allowed.sum(axis=1) - 1)[states] - np.arange(len(states))
    edges["next"] = first[table[states, actions % domain.branching]]
    return Automaton(edges, dict(zip(contexts.tolist(), first[starts].tolist(), strict=True)))


def contexts_of(domain: Domain, rows: Array) -> Array:
    contexts = domain.contexts(rows[:, : domain.rules.cells])
    assert contexts is not None
    return contexts


def _roots(domain: Domain) -> tuple[Array, Array]:
    """The contexts that can be reached from the goal, in order, and a row of each."""
    rows, known = to_rows(domain, domain.goal[None]), 0
    while len(rows) > known:
        known, rows = len(rows), np.concatenate([rows, successors(domain, rows).rows])
        contexts, first = np.unique(contexts_of(domain, rows), return_index=True)
        rows = rows[first]
    return contexts, rows


def _trie(domain: Domain, contexts: Array, roots: Array, sequences: int) -> Array:
    """(nodes, branching): each node's next node, or -1. A longest sequence stands for its suffix."""
    inverse = np.array([*(domain.rules.inverse or ()), -1])
    layers = [_Layer(roots, np.arange(len(roots)), np.full(len(roots), -1))]
    table, suffixes = np.empty((0, domain.branching), np.int32), np.full(len(roots), -1)
    while True:
        layer, children = layers[-1], successors(domain, layers[-1].rows)
        parents = np.repeat(np.arange(len(layer.rows)), np.diff(children.first))
        kept = np.flatnonzero(children.actions != inverse[layer.last[parents]])
        following = _Layer(children.rows[kept], layer.roots[parents[kept]], children.actions[kept])
        if sequences:
            new = _first_of_each_effect([*layers[-2:], following])
            kept, following = kept[new], _Layer(*(array[new] for array in following))
        parents = len(table) + parents[kept]
        if len(layers) == 1:
            shorter = np.searchsorted(contexts, contexts_of(domain, following.rows))
        else:
            shorter = table[suffixes[parents], following.last]
        next_size = len(kept) ** 2 // len(layer.rows)
        is_last = len(layers) > 1 and (not len(kept) or len(suffixes) + len(kept) + next_size > sequences)
        table = np.pad(table, ((0, len(layer.rows)), (0, 0)), constant_values=-1)
        table[parents, following.last] = shorter if is_last else len(table) + np.arange(len(kept))
        if is_last:
            return table
        layers.append(following)
        suffixes = np.concatenate([suffixes, shorter])


def _first_of_each_effect(layers: list[_Layer]) -> Array:
    """The sequences of the last layer that are new. Moves can be undone, so only three layers can match."""
    keys = np.concatenate([np.column_stack([x.rows.view(np.int64), x.roots]) for x in layers])
    first = _classes(keys)[0] - (len(keys) - len(layers[-1].rows))
    return np.sort(first[first >= 0])


def _classes(keys: Array) -> tuple[Array, Array]:
    """The first of each set of equal rows, and the number of each row's set."""
    order = np.lexsort(keys.T)
    ordered = keys[order]
    is_first = np.concatenate([[True], (ordered[1:] != ordered[:-1]).any(axis=1)])
    classes = np.empty(len(keys), np.int32)
    classes[order] = np.cumsum(is_first) - 1
    return order[is_first], classes


def _merged(table: Array, roots: int) -> tuple[Array, Array]:
    """The least table that allows the same sequences (Moore, 1956), and the roots' states in it."""
    classes, count = np.zeros(len(table), np.int32), 0
    while True:
        futures = np.append(classes, np.int32(-1))[table]
        first, finer = _classes(futures)
        if len(first) == count:
            return np.append(finer, np.int32(-1))[table[first]], finer[:roots]
        classes, count = finer, len(first)
