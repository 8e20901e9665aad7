"""Independent truth: plain-Python moves and Dijkstra, sharing no code with the kernels."""

import heapq
from functools import cache
from pathlib import Path

import pytest

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="the public benchmark sets are not here")


def dijkstra(source, neighbours):
    """{state: distance} from `source`; `neighbours(state)` yields (state, cost)."""
    distances, heap = {}, [(0, source)]
    while heap:
        distance, state = heapq.heappop(heap)
        if state not in distances:
            distances[state] = distance
            for other, cost in neighbours(state):
                if other not in distances:
                    heapq.heappush(heap, (distance + cost, other))
    return distances


def graph_distances(edges, goal):
    """{node: cost to the goal}, for the nodes that reach it."""
    return dijkstra(goal, lambda node: [(tail, cost) for tail, head, cost in edges if head == node])


def slide(state, cols, letter):
    """The board after the blank moves U, D, L or R; None if it cannot."""
    blank = state.index(0)
    down, right = {"U": (-1, 0), "D": (1, 0), "L": (0, -1), "R": (0, 1)}[letter]
    row, col = blank // cols + down, blank % cols + right
    if not (0 <= row < len(state) // cols and 0 <= col < cols):
        return None
    board = list(state)
    board[blank], board[row * cols + col] = board[row * cols + col], 0
    return tuple(board)


@cache
def tile_distances(rows, cols, goal="blank_last"):
    tiles = tuple(range(1, rows * cols))
    source = (*tiles, 0) if goal == "blank_last" else (0, *tiles)
    return dijkstra(source, lambda state: [(s, 1) for move in "UDLR" if (s := slide(state, cols, move))])


@cache
def pancake_distances(size):
    return dijkstra(
        tuple(range(size)), lambda state: [(state[:k][::-1] + state[k:], 1) for k in range(2, size + 1)]
    )
