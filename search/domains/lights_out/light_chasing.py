"""Exact answers for Lights Out, by linear algebra over GF(2) (Anderson and Feil, 1998).

Presses commute and undo themselves, so a solution is a set of cells. Its top line decides the rest: each
further line must press under the lights that are left above it. This *chase* leaves a *residue* in the last
line, which is linear in the board and the top line. A top line that leaves none on a dark board gives a
*quiet pattern*, a set of presses with no effect. The solutions of a board differ by the sums of these.

A line of the board is the bits of one word.
"""

from functools import cache
from typing import Any, NamedTuple

import numpy as np

from search.compiler.intrinsics import count_bits, load_word, store_word, trailing_zeros
from search.domain import Array, Domain
from search.errors import InputError
from search.heuristic import Estimator, Heuristic
from search.jit import hook

LONGEST_SIDE = 64
MOST_QUIET_PATTERNS = 20  # a distance is the least of 2**patterns solutions
_ONE = np.uint64(1)


class _Algebra(NamedTuple):
    residues: Array  # (size,) a basis: entry i has the lowest bit i, or is 0
    tops: Array  # (size,) the top lines that leave them on a dark board
    quiet: Array  # (patterns, size) lines; of the top line's last `patterns` bits, pattern i has the i-th


@cache
def _algebra(size: int) -> _Algebra:
    def chase(top: int) -> list[int]:
        """The lines of presses on a dark board, and then the residue."""
        lines = [0, top]
        for _ in range(size):
            lines.append((lines[-2] ^ lines[-1] ^ lines[-1] << 1 ^ lines[-1] >> 1) % 2**size)
        return lines[1:]

    residues, tops, quiet = [0] * size, [0] * size, []
    for top in (1 << column for column in range(size)):
        residue = chase(top)[-1]
        for bit in range(size):
            if residue >> bit & 1 and not residues[bit]:
                residues[bit], tops[bit] = residue, top
                break
            if residue >> bit & 1:
                residue, top = residue ^ residues[bit], top ^ tops[bit]
        else:
            quiet.append(chase(top)[:-1])
    lines = np.array(quiet, np.uint64).reshape(-1, size)
    return _Algebra(np.array(residues, np.uint64), np.array(tops, np.uint64), lines)


def quiet_patterns(size: int) -> Array:
    """(patterns, cells) of 0 and 1, whose last columns are the identity matrix.

    A board is solvable exactly when it lights an even number of the cells of each.
    """
    upside_down = _algebra(size).quiet[:, ::-1, None]
    return (upside_down >> np.arange(size, dtype=np.uint64) & _ONE).astype(np.uint8).reshape(-1, size * size)


def distance_formula(domain: Domain, size: int) -> Heuristic:
    algebra = _algebra(size)
    if len(algebra.quiet) > MOST_QUIET_PATTERNS:
        raise InputError(
            f"a board of {domain.name} has 2^{len(algebra.quiet)} solutions, "
            f"and an exact distance compares 2^{MOST_QUIET_PATTERNS} at most"
        )
    return Heuristic("exact", domain, _estimator(size), algebra, admissible=True, consistent=True)


@cache
def _estimator(size: int) -> Estimator:
    """A memo's words are the lines of a solution, and those of the union of the shortest.

    Its last entry counts the shortest, or is 0 if the memo is yet to be filled.
    """
    whole_line, union, ties = np.uint64(2**size - 1), size, 4 * size

    @hook
    def chase(row: Array, top: Any, memo: Array) -> Any:
        above, line = np.uint64(0), top
        for i in range(size):
            store_word(memo, i, line)
            left = above ^ line ^ (line << _ONE) ^ (line >> _ONE)
            for column in range(size):
                left ^= np.uint64(row[i * size + column]) << np.uint64(column)
            above, line = line, left & whole_line
        return line

    @hook
    def shortest(quiet: Array, memo: Array) -> int:
        """Visits the solutions in the order of a Gray code, so that each is one pattern from the last."""
        least = size * size + 1
        for step in range(1 << len(quiet)):
            presses = 0
            for i in range(size):
                if step:
                    store_word(memo, i, load_word(memo, i) ^ quiet[trailing_zeros(step), i])
                presses += count_bits(load_word(memo, i))
            if presses <= least:
                for i in range(size):
                    tied = load_word(memo, union + i) if presses == least else np.uint64(0)
                    store_word(memo, union + i, tied | load_word(memo, i))
                least, memo[ties] = presses, memo[ties] + 1 if presses == least else 1
        return least

    @hook
    def estimate(algebra: _Algebra, row: Array, memo: Array) -> float:
        residue, top = chase(row, np.uint64(0), memo), np.uint64(0)
        for bit in range(size):
            if residue >> np.uint64(bit) & _ONE:
                residue, top = residue ^ algebra.residues[bit], top ^ algebra.tops[bit]
        return np.inf if chase(row, top, memo) else float(shortest(algebra.quiet, memo))

    @hook
    def update(algebra: _Algebra, row: Array, action: int, h: Any, memo: Array, child_memo: Array) -> Any:
        """Quiet patterns have an even size, so a press that is in no shortest solution adds one."""
        if not memo[ties]:
            estimate(algebra, row, memo)
        line, press = union + action // size, _ONE << np.uint64(action % size)
        helps = load_word(memo, line) & press != 0
        child_memo[ties] = helps and memo[ties] == 1
        if child_memo[ties]:  # the rest of the only shortest solution is the child's
            for i in range(union, union + size):
                store_word(child_memo, i, load_word(memo, i))
            store_word(child_memo, line, load_word(memo, line) ^ press)
        return h - 1 if helps else h + 1

    return Estimator(estimate, update, memo_size=ties + 1, integral=False)
