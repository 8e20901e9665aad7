"""The arrays of a depth-first walk, and what its kernel needs Python for."""

import json
import math
import threading
from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from search.algorithms.depth_first.ida_kernel import EVALUATE, FULL
from search.algorithms.depth_first.ida_steps import (
    AUTOMATON_MOVES,
    Estimates,
    Moves,
    Walk,
    batch_estimates,
    finite_h,
    incremental_estimates,
    plain_moves,
)
from search.algorithms.evaluation import new_evaluation
from search.algorithms.run import Pace, Run
from search.domain import Array, Domain
from search.errors import InputError
from search.heuristic import Heuristic
from search.jit import Kernel, preparing
from search.structures.automaton import EDGE, END, Automaton, build_automaton, contexts_of, has_automaton

WHOLE_INFINITY = 2**62  # in a kernel whose costs are integers
FEW_SEQUENCES, MANY_SEQUENCES = 2**14, 2**18
_FIRST_DEPTHS, _FIRST_BYTES = 128, 2**20
_MOST_KEPT = 2**16  # numbers in the memos of one node's options; beyond that, one update more matters little
_BY_DEPTH = ("frames", "memos", "values", "options", "option_memos")
_NO_MOVE = np.array([(END, 0, 0)], EDGE)

_automata: dict[tuple[str, int], Automaton] = {}
_building = threading.Lock()


class Parts(NamedTuple):
    """What one search hands on to the next."""

    walk: Walk
    kernel: Callable[..., int]


def estimates_of(run: Run, heuristic: Heuristic, moves: Moves) -> Estimates:
    if is_incremental(heuristic):
        return incremental_estimates(heuristic.estimator)
    return batch_estimates(run.domain.rules, heuristic.estimator, moves, run.whole_costs)


def new_parts(
    run: Run,
    heuristic: Heuristic,
    kernel: Kernel,
    frame: np.dtype[Any],
    progress: np.dtype[Any],
    option: np.dtype[Any] | None = None,
) -> Parts:
    domain, rules, memo_size = run.domain, run.domain.rules, path_memo_size(heuristic)
    branching = 0 if is_incremental(heuristic) else domain.branching
    options = 0 if option is None else domain.branching
    kept = options if options * memo_size <= _MOST_KEPT else 0
    depth_bytes = frame.itemsize + 8 * branching + 32 * options + 4 * (1 + kept) * memo_size
    depths = min(_FIRST_DEPTHS, _FIRST_BYTES // depth_bytes + 2)
    walk = Walk(
        row=apart(rules.width, rules.dtype),
        frames=np.empty(depths, frame),
        memos=np.zeros((depths, memo_size), np.int32),
        values=np.empty((depths, branching), cost_type(run)),
        options=np.zeros((depths, options), option),
        option_memos=np.empty((depths, kept, memo_size), np.int32),
        children=np.empty((branching, rules.width), rules.dtype),
        actions=np.empty(branching, np.int64),
        evaluation=new_evaluation(heuristic, branching),
        edges=_NO_MOVE,
        tickets=np.zeros(1, np.int64),
        progress=apart(1, progress),
    )
    return Parts(walk, kernel.specialise(domain.data, walk, 0))


def path_memo_size(heuristic: Heuristic) -> int:
    """Of the memo that each node of the path keeps."""
    return heuristic.estimator.memo_size if heuristic.estimator and is_incremental(heuristic) else 0


def is_incremental(heuristic: Heuristic) -> bool:
    return heuristic.estimator is not None and heuristic.estimator.update is not None


class Stack:
    def __init__(self, run: Run, heuristic: Heuristic, parts: Parts) -> None:
        self._run, self._heuristic, self._pace = run, heuristic, Pace(run)
        self.walk, self._kernel = parts
        self.incremental = run.updating = is_incremental(heuristic)
        self.infinity = WHOLE_INFINITY if run.whole_costs else math.inf
        self.walk.memos.fill(0)
        self.walk.evaluation.memo.fill(0)
        self.walk.progress[0] = (0,) * len(self.walk.progress.dtype.names or ())
        self.progress = self.walk.progress[0]
        self.progress["goal_h"] = 0 if heuristic.admissible else self.infinity

    def path(self) -> tuple[int, ...]:
        """The actions that lead to the current node."""
        return tuple(self.walk.frames["action"][: self.progress["depth"]].tolist())

    def cut(self) -> float:
        """The least f above the bound."""
        return cut_of(float(self.progress["cut"]), self.infinity)

    def serve(self, outcome: int, threads: int = 1) -> bool:
        """Do what the kernel returned for. False if that takes more memory than the limit allows."""
        if outcome == EVALUATE:
            rows = self.walk.children[: self.progress["staged"]]
            self.walk.evaluation.values[: len(rows)] = self._heuristic.of_rows(rows)
        return outcome != FULL or self._deepen(threads)

    def _deepen(self, threads: int) -> bool:
        arrays = {name: getattr(self.walk, name) for name in _BY_DEPTH}
        if not self._run.affords(3 * threads * sum(array.nbytes for array in arrays.values())):
            return False
        doubled: dict[str, Any] = {name: np.concatenate([array, array]) for name, array in arrays.items()}
        self.walk = self.walk._replace(**doubled)
        return True


def cut_of(value: float, infinity: float) -> float:
    return math.inf if value == infinity else value


def cost_type(run: Run) -> Any:
    return np.int64 if run.whole_costs else np.float64


def require_pruning(domain: Domain, prune: str | None) -> None:
    if prune not in (None, "parent", "sequences"):
        raise InputError(f"prune is parent or sequences, not {prune!r}")
    if prune == "sequences" and not has_automaton(domain):
        raise InputError(f"prune=sequences is not sound for {domain.name}; use prune=parent")


def moves_of(run: Run) -> Moves:
    return AUTOMATON_MOVES if has_automaton(run.domain) else plain_moves(run.domain.rules, run.whole_costs)


def first_move(run: Run, sequences: int) -> tuple[Array, int]:
    """The `edges` for `moves_of`, and the start's cursor. A start that cannot reach the goal gets no move."""
    edges, starts = run.borrow(sequences, lambda: _shared_automaton(run.domain, sequences))
    if starts and (context := contexts_of(run.domain, run.row[None]).item()) in starts:
        return edges, starts[context]
    return _NO_MOVE, 0


@lru_cache(maxsize=1024)
def start_h(h: float, whole: bool) -> float:
    """`finite_h` for Python, where numpy takes long over one number."""
    return float(finite_h(h, whole))


def _shared_automaton(domain: Domain, sequences: int) -> Automaton:
    """Built once in a process. It has no starts if the domain can have none."""
    if not has_automaton(domain):
        return Automaton(_NO_MOVE, {})
    key = json.dumps(domain.identity, sort_keys=True), sequences
    if key not in _automata:
        with preparing(), _building:
            if key not in _automata:
                _automata[key] = build_automaton(domain, sequences)
    return _automata[key]


def apart(length: int, dtype: np.dtype[Any]) -> Array:
    """Zeros that share no cache line with another thread's."""
    margin = 128 // dtype.itemsize + 1
    return np.zeros(length + 2 * margin, dtype)[margin:-margin]
