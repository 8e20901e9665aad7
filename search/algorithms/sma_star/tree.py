"""The tree that SMA* holds: nodes that can be freed, an index of their states, and two orders over them.

A node holds a state and, for each action, the f of the child that is *not* in the tree: g + h at first, and
its backed-up value once it has been dropped. The least of these is the node's own `f`.

The heaps are never searched. A node is pushed whenever it changes, an entry that no longer describes its
node is skipped, and a heap that fills up is made again from the nodes.
"""

from functools import cache
from typing import Any, NamedTuple

import numpy as np

from search.domain import Array, Rules
from search.jit import Hook, hook
from search.rounding import cheaper
from search.structures.heap import ENTRY, heap_pop, heap_push
from search.structures.node_table import node_dtype
from search.structures.packing import packing

NONE = -1
BEST, WORST = range(2)  # least f, then deepest; the leaf of greatest f, then shallowest
_COUNTS = ("used", "chains", "current", "staged", "crowded", "expanded", "generated")
_FIRST_CHAINS = 256
SHELVED = 1.5e308  # the value of a child that ties with a node in the tree, until the tree is `crowded`

# `used` nodes have been written, and `f` is the least in the tree. `cut` is the least f of a
# child that could never fit. A node whose f is `hopeless` or more is not worth making.
PROGRESS = np.dtype(
    [*((name, np.float64) for name in ("f", "cut", "hopeless")), *((name, np.int64) for name in _COUNTS)],
    align=True,
)


class Tree(NamedTuple):
    nodes: Array  # (capacity,) records; a dropped one has depth NONE
    values: Array  # (capacity, branching): infinite for a child that is in the tree, or that need never be
    chains: Array  # the first node of each hash; only progress.chains of them are in use
    heaps: Array  # (2, room) entries
    sizes: Array  # (2,) of the heaps
    key: Array  # (words,): scratch
    progress: Array  # (1,) records


class TreeHooks(NamedTuple):
    link: Hook  # (tree, node): enters it in the index
    drop: Hook  # (tree, leaf): backs its f up, and frees it
    rivalry: Hook  # (tree, parent, action, g) -> 0 if the child tree.key is needed, else infinity or SHELVED


def _node_dtype(rules: Rules) -> np.dtype[Any]:
    links = [(name, np.int32) for name in ("parent", "action", "depth", "children", "next")]
    return node_dtype(rules, [("g", np.float64), ("f", np.float64), *links])


def node_bytes(rules: Rules, branching: int) -> int:
    return _node_dtype(rules).itemsize + 8 * branching + 2 * 4 + 3 * ENTRY.itemsize


def new_tree(rules: Rules, branching: int, capacity: int) -> Tree:
    """Its arrays take no memory until they are written."""
    room = capacity + capacity // 2 + 2
    tree = Tree(
        nodes=np.empty(capacity, _node_dtype(rules)),
        values=np.empty((capacity, branching)),
        chains=np.empty(max(2 * capacity, _FIRST_CHAINS), np.int32),
        heaps=np.empty((2, room), ENTRY),
        sizes=np.array([0, room]),  # no leaves are pushed before the first is asked for
        key=np.zeros(packing(rules).words, np.uint64),
        progress=np.zeros(1, PROGRESS),
    )
    tree.chains[:_FIRST_CHAINS] = NONE
    tree.progress["chains"], tree.progress["cut"] = _FIRST_CHAINS, np.inf
    return tree


@hook
def _belongs(node: Any, order: int) -> bool:
    return node.depth != NONE and (order == BEST or node.children == 0)


@hook
def _push(tree: Tree, order: int, number: int) -> None:
    node, sign = tree.nodes[number], 1 - 2 * order
    if _belongs(node, order) and tree.sizes[order] < tree.heaps.shape[1]:
        heap_push(tree.heaps[order], tree.sizes[order], sign * node.f, sign * node.depth, number)
        tree.sizes[order] += 1


@hook
def changed(tree: Tree, number: int) -> None:
    """Call it when the node's values have changed."""
    least = np.inf
    for action in range(tree.values.shape[1]):
        least = min(least, tree.values[number, action])
    tree.nodes[number].f = least
    for order in range(2):
        _push(tree, order, number)


@hook
def first(tree: Tree, order: int) -> int:
    """The first node in that order. There must be one."""
    heap, sign = tree.heaps[order], 1 - 2 * order
    if tree.sizes[order] == len(heap):
        tree.sizes[order] = 0
        for number in range(tree.progress[0].used):
            _push(tree, order, number)
    while True:
        node = tree.nodes[heap[0].node]
        is_current = heap[0].priority == sign * node.f and heap[0].tie == np.float32(sign * node.depth)
        if is_current and _belongs(node, order):
            return heap[0].node
        heap_pop(heap, tree.sizes[order])
        tree.sizes[order] -= 1


@hook
def crowd(tree: Tree) -> None:
    """Call it before a node is dropped. What was shelved may now be needed, and is judged again."""
    progress = tree.progress[0]
    for number in range(0 if progress.crowded else progress.used):
        for action in range(tree.values.shape[1]):
            if tree.values[number, action] == SHELVED:
                tree.values[number, action] = progress.f
                changed(tree, number)
    progress.crowded = 1


@hook
def _comes_first(tree: Tree, number: int, parent: int, action: int) -> bool:
    """Whether the node's actions precede those of the parent's child, which is as deep."""
    node = tree.nodes[number]
    while node.parent != parent:
        node, action, parent = tree.nodes[node.parent], tree.nodes[parent].action, tree.nodes[parent].parent
    return node.action < action


@cache
def tree_hooks(rules: Rules) -> TreeHooks:
    digest, equal = packing(rules).digest, packing(rules).equal

    @hook
    def chain_of(tree: Tree, key: Array) -> Any:
        return ((digest(key) >> np.uint64(32)) * np.uint64(tree.progress[0].chains)) >> np.uint64(32)

    @hook
    def link(tree: Tree, number: int) -> None:
        progress, start = tree.progress[0], number
        if progress.used > progress.chains:  # the tree has never been full, so `number` is its last node
            progress.chains, start = 2 * progress.chains, 0
            tree.chains[: progress.chains] = NONE
        for each in range(start, number + 1):
            chain = chain_of(tree, tree.nodes[each].key)
            tree.nodes[each].next, tree.chains[chain] = tree.chains[chain], each

    @hook
    def drop(tree: Tree, leaf: int) -> None:
        node = tree.nodes[leaf]
        chain = chain_of(tree, node.key)
        before = tree.chains[chain]
        if before == leaf:
            tree.chains[chain] = node.next
        else:
            while tree.nodes[before].next != leaf:
                before = tree.nodes[before].next
            tree.nodes[before].next = node.next
        node.depth = NONE
        tree.values[node.parent, node.action] = node.f
        tree.nodes[node.parent].children -= 1
        changed(tree, node.parent)

    @hook
    def rivalry(tree: Tree, parent: int, action: int, g: float) -> float:
        """Once nodes can be dropped, ties go by a fixed order of paths. Else each of two paths could be
        pruned, at different times, in favour of the other."""
        number, depth = tree.chains[chain_of(tree, tree.key)], tree.nodes[parent].depth + 1
        while number != NONE:
            node = tree.nodes[number]
            if equal(node.key, tree.key) and not cheaper(g, node.g) and node.depth <= depth:
                if cheaper(node.g, g) or node.depth < depth:
                    return np.inf
                if not tree.progress[0].crowded:
                    return SHELVED
                if _comes_first(tree, number, parent, action):
                    return np.inf
            number = node.next
        return 0.0

    return TreeHooks(link, drop, rivalry)
