import heapq
import math
from itertools import product

import numpy as np
import pytest

from search.domains.graph import Graph
from search.domains.pancake import Pancake
from search.domains.tiles import MOVES, Tiles
from search.expansion import to_rows
from search.jit import Kernel
from search.structures.automaton import END, build_automaton
from search.structures.heap import ENTRY, heap_pop, heap_push
from search.structures.node_table import grown, new_table, node_dtype, table_hooks
from search.structures.packing import packing
from search.structures.permutation_group import PermutationGroup
from tests.oracle import slide

RING = Graph([(str(n), str((n + 1) % 300), 1) for n in range(300)], "0")


def test_the_heap_gives_least_priority_then_greatest_tie():
    push = Kernel(lambda heap, size, priority, tie: heap_push(heap, size, priority, tie, 0))
    pop = Kernel(lambda heap, size: heap_pop(heap, size))
    rng, heap, model = np.random.default_rng(0), np.empty(3000, ENTRY), []
    for step in range(6000):
        if model and rng.random() < (0.3 if step < 3000 else 0.8):
            assert (heap[0]["priority"], -heap[0]["tie"]) == model[0]
            pop(heap, len(model))
            heapq.heappop(model)
        else:
            priority, tie = rng.integers(20, size=2).astype(float).tolist()
            push(heap, len(model), priority, tie)
            heapq.heappush(model, (priority, -tie))


@pytest.mark.parametrize(
    "domain", [Tiles(2, 2), Tiles(4, 4), Tiles(7, 7), Pancake(7), RING], ids=lambda domain: domain.name
)
def test_keys_give_back_their_rows(domain):
    words, pack, unpack, *_ = packing(domain.rules)

    def there_and_back(data, rows, key, out):
        for i in range(len(rows)):
            pack(rows[i], key)
            unpack(data, key, out[i])

    rows = to_rows(domain, domain.random_states(200, np.random.default_rng(0)))
    out = np.zeros_like(rows)
    Kernel(there_and_back)(domain.data, rows, np.empty(words, np.uint64), out)
    assert (out == rows).all()


@pytest.mark.parametrize("collide", [False, True])
def test_the_table_tells_keys_apart_even_when_their_hashes_are_equal(collide):
    rules = Tiles(7, 7).rules
    digest, (_, find, add) = packing(rules).digest, table_hooks(rules)

    def number(table, keys, spread, out):
        for i in range(len(keys)):
            hashed = digest(keys[i]) if spread else ~np.uint64(0)
            node = find(table, keys[i], hashed)
            out[i] = node if node >= 0 else add(table, keys[i], hashed, node)

    keys = np.array(list(product(range(2), repeat=packing(rules).words)) * 2, np.uint64)
    kernel, table, out = Kernel(number), new_table(node_dtype(rules), 128), np.empty(256, np.int64)
    kernel(table, keys[:100], not collide, out)
    if not collide:
        assert grown(rules, table, 300, stop=lambda: True) is table
        table = grown(rules, table, 300)
    kernel(table, keys, not collide, out)
    assert out.tolist() == [*range(128)] * 2


@pytest.mark.parametrize("sequences", [0, 500, 20_000])
def test_the_automaton_allows_legal_moves_and_a_shortest_path_to_every_state(sequences):
    edges, starts = build_automaton(Tiles(3, 3), sequences)
    edges, counts = edges.tolist(), []
    for blank, first in starts.items():
        root = tuple(np.roll(np.arange(9), blank).tolist())
        paths, seen, layer = [(root, first)], {root}, {root}
        for _ in range(13):
            layer = {slide(state, 3, move) for state in layer for move in MOVES} - seen - {None}
            seen |= layer
            paths = [(slide(s, 3, MOVES[a]), after) for s, at in paths for a, after in allowed(edges, at)]
            assert layer <= {state for state, _ in paths} <= seen
        counts.append(len(paths) / len(layer))
    assert len(counts) == 9 and (max(counts) < 1.1 if sequences == 20_000 else max(counts) > 1.1)


def allowed(edges, cursor):
    while edges[cursor][0] != END:
        action, left, after = edges[cursor]
        assert edges[cursor + left][0] == END != edges[cursor + left - 1][0]
        yield action, after
        cursor += 1


@pytest.mark.parametrize("cells", [32, 33])
def test_a_rotation_and_a_three_cycle_make_all_permutations_or_the_even_ones(cells):
    """A rotation of an odd number of cells is even."""
    group = PermutationGroup(np.array([np.roll(range(cells), 1), [1, 2, 0, *range(3, cells)]], np.uint8))
    assert group.order == math.factorial(cells) // (1 + cells % 2)
    rng = np.random.default_rng(0)
    for permutation in (rng.permutation(cells).astype(np.uint8) for _ in range(20)):
        inversions = np.triu(permutation[:, None] > permutation).sum()
        assert (permutation in group) == (cells % 2 == 0 or inversions % 2 == 0)
