"""What an external search does to records in memory.

A record is a state's key and one more word, its *link*: the parent's number among all closed nodes (from 1)
times the domain's branching, plus the action. The start's link is 0. Links give the path even where moves
cannot be undone.
"""

from functools import cache
from typing import Any, NamedTuple

import numpy as np

from search.algorithms.child_batch import ChildBatch, child_batch_hooks
from search.domain import NO_ACTION, Array, Rules
from search.heuristic import Estimator
from search.jit import Kernel
from search.structures.node_table import NodeTable, table_hooks
from search.structures.packing import packing

STRUCK = np.uint64(2**64 - 1)  # the link of a duplicate
_SCRAMBLE = np.uint64(0xD6E8FEB86659FD93)


class RecordKernels(NamedTuple):
    merge: Kernel  # (table, records, is_closed) -> False if the table is full. Closed records strike theirs.
    part: Kernel  # (records, bits, more, out): the `more` bits of each hash that follow its first `bits`
    pack: Kernel  # (row, record)


@cache
def record_kernels(rules: Rules) -> RecordKernels:
    (words, pack, _, digest, _), (touch, find, add) = packing(rules), table_hooks(rules)

    def merge(table: NodeTable, records: Array, is_closed: bool) -> bool:
        for i in range(len(records)):
            touch(table, digest(records[min(i + 16, len(records) - 1)]))
            hashed = digest(records[i])
            node = find(table, records[i], hashed)
            if is_closed and node >= 0:
                table.nodes[node]["link"] = STRUCK
            elif not is_closed and node < 0:
                if table.count[0] == len(table.nodes):
                    return False
                table.nodes[add(table, records[i], hashed, node)]["link"] = records[i, words]
        return True

    def part(records: Array, bits: int, more: int, out: Array) -> None:
        for i in range(len(records)):
            hashed = digest(records[i])  # mixed again, or a file's states would crowd one end of the table
            hashed = (hashed ^ (hashed >> np.uint64(32))) * _SCRAMBLE
            out[i] = (hashed << np.uint64(bits)) >> np.uint64(64 - more)

    def pack_one(row: Array, record: Array) -> None:
        pack(row, record)

    return RecordKernels(Kernel(merge), Kernel(part), Kernel(pack_one))


@cache
def expansion_kernel(rules: Rules, estimator: Estimator | None) -> Kernel:
    """(data, parents, the first one's number, branching, enough, batch, children) -> how many parents it
    expanded, how many children it made, and whether the next parent is a goal."""
    (words, pack, unpack, _, _), is_goal = packing(rules), rules.is_goal
    add_children, evaluate = child_batch_hooks(rules, estimator)

    def expand(
        data: Any,
        parents: Array,
        number: int,
        branching: int,
        enough: int,
        batch: ChildBatch,
        children: Array,
    ) -> tuple[int, int, bool]:
        done = count = 0
        while done < len(parents) and count < enough:
            unpack(data, parents[done], batch.parent)
            if is_goal(data, batch.parent):
                return done, count, True
            link, before = np.int64(parents[done, words]), count
            count = add_children(data, batch, count, link % branching if link else NO_ACTION)
            for i in range(before, count):
                pack(batch.rows[i], children[i])
                children[i, words] = (number + done) * branching + batch.actions[i]
            done += 1
        evaluate(batch.evaluation, batch.rows, count)
        return done, count, False

    return Kernel(expand)
