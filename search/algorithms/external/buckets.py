"""The open and closed lists of an external search: buckets on disk, and delayed duplicate detection."""

import bisect
import heapq
import itertools
from collections import defaultdict
from collections.abc import Callable, Iterator

import numpy as np

from search.algorithms.external.files import Files, Piece
from search.algorithms.external.kernel import STRUCK, record_kernels
from search.domain import Array, Rules
from search.structures.node_table import new_table, node_dtype

_MOST_BITS = 6  # of one split


class Buckets:
    """`capacity` states fit in memory, and records move `chunk` at a time. `poll` is called before each."""

    def __init__(
        self, rules: Rules, files: Files, capacity: int, chunk: int, poll: Callable[[], None]
    ) -> None:
        self._files, self._capacity, self._chunk, self._poll = files, capacity, chunk, poll
        self._kernels, self._dtype = record_kernels(rules), node_dtype(rules, [("link", np.uint64)])
        self._open: list[tuple[int, Piece]] = []  # a heap: by f, then g
        self._closed: list[Piece] = []  # in the order of their nodes' numbers
        self._firsts = [1]  # the number of each one's first node, and the next number
        self._by_h: defaultdict[int, list[Piece]] = defaultdict(list)  # closed, by rising g
        for piece in files.pieces:
            self._note(piece)

    def add(self, piece: Piece, records: Array) -> None:
        is_new = piece not in self._files.pieces
        self._files.append(piece, records)
        if is_new:
            self._note(piece)

    def pop(self) -> Piece | None:
        return heapq.heappop(self._open)[1] if self._open else None

    def close(self, piece: Piece, least_g: float) -> Iterator[tuple[int, Array]]:
        """The piece's states that no bucket from `least_g` up has closed, in chunks with their first numbers.

        A piece that does not fit in memory gives none, and goes back to the open list in parts.
        """
        table = new_table(self._dtype, min(self._files.pieces[piece][0], self._capacity))
        if not all(self._kernels.merge(table, records, False) for records in self._read(piece)):
            self._split(piece)
            return
        self._files.remove(piece)
        for earlier in itertools.takewhile(lambda each: each.g >= least_g, reversed(self._by_h[piece.h])):
            for records in self._read(earlier) if earlier.overlaps(piece) else ():
                self._kernels.merge(table, records, True)
        distinct = table.nodes[: table.count[0]].view(np.uint64).reshape(table.count[0], -1)
        closed, number = piece._replace(closed=True), self._firsts[-1]
        for first in range(0, len(distinct), self._chunk):
            records = distinct[first : first + self._chunk]
            if len(records := records.compress(records[:, -1] != STRUCK, axis=0)):
                self.add(closed, records)
                self._firsts[-1] = number + len(records)
                yield number, records
                number += len(records)

    def link(self, number: int) -> int:
        """Of the closed node with that number."""
        index = bisect.bisect_right(self._firsts, number) - 1
        return int(self._files.slice(self._closed[index], number - self._firsts[index], 1)[0, -1])

    def _note(self, piece: Piece) -> None:
        if piece.closed:
            self._closed.append(piece)
            self._firsts.append(self._firsts[-1] + self._files.pieces[piece][0])
            self._by_h[piece.h].append(piece)
        else:
            heapq.heappush(self._open, (piece.g + piece.h, piece))

    def _split(self, piece: Piece) -> None:
        more = min((self._files.pieces[piece][0] // self._capacity).bit_length(), _MOST_BITS)
        for records in self._read(piece):
            self._kernels.part(records, piece.bits, more, parts := np.empty(len(records), np.uint8))
            for part, group in grouped(records, parts):
                self.add(piece._replace(bits=piece.bits + more, prefix=piece.prefix << more | part), group)
        self._files.remove(piece)

    def _read(self, piece: Piece) -> Iterator[Array]:
        for records in self._files.read(piece, self._chunk):
            self._poll()
            yield records


def grouped(records: Array, codes: Array) -> Iterator[tuple[int, Array]]:
    """Each code, with its records in their order."""
    order = codes.astype(np.min_scalar_type(codes.max())).argsort(kind="stable")  # small types sort by radix
    codes = codes.take(order)
    for first, last in itertools.pairwise([0, *(np.flatnonzero(codes[1:] != codes[:-1]) + 1), len(codes)]):
        yield int(codes[first]), records.take(order[first:last], axis=0)
