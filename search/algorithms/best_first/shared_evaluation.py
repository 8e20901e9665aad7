"""The threads that evaluate a batch while the search's own thread is still making it.

That thread says how many new rows are `READY`. The others claim them a few at a time, and it joins them when
the batch is whole. A value does not depend on who computes it, so neither does the search.
"""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from functools import cache
from typing import Any

from search.algorithms.best_first.kernel import CLAIMED, READY, WHOLE, Batch
from search.algorithms.evaluation import EVALUATED_AT_ONCE, Evaluation, evaluation_hook
from search.compiler.intrinsics import atomic_add, load_acquire, store_release
from search.domain import Array
from search.heuristic import Estimator
from search.jit import Kernel

_CLAIM = 128  # rows; the first of them has no sibling before it to save work
_ALL = 2**40


class SharedEvaluation:
    def __init__(
        self,
        estimator: Estimator,
        evaluation: Evaluation,
        batch: Batch,
        pool: ThreadPoolExecutor,
        threads: int,
    ) -> None:
        self._own, self._rows, self._marks, self._pool = evaluation, batch.rows, batch.marks, pool
        self._others = [evaluation._replace(memo=estimator.new_memo()) for _ in range(threads - 1)]
        self._kernel = _kernel(estimator).specialise(evaluation, batch.rows, batch.marks, _ALL)
        self._close = _CLOSE.specialise(batch.marks, _ALL)

    @contextmanager
    def helping(self) -> Iterator[None]:
        """The other threads work during the block. However it ends, they stop."""
        self._marks.fill(0)
        futures = []
        try:
            for other in self._others:
                futures.append(self._pool.submit(self._kernel, other, self._rows, self._marks, _ALL))
            yield
        finally:
            self._close(self._marks, _ALL)
            futures = [future for future in futures if not future.cancel()]
            wait(futures)
        for future in futures:
            future.result()

    def finish(self, stop: Callable[[], Any]) -> int:
        """Evaluates the rest of a whole batch. Returns how many rows have values once the helping ends."""
        self._close(self._marks, 0)
        while self._kernel(self._own, self._rows, self._marks, EVALUATED_AT_ONCE) and not stop():
            pass
        return min(self._close(self._marks, _ALL), int(self._marks[READY]))


def _close(marks: Array, withheld: int) -> int:
    """Says that no more rows will come, and keeps so many from being claimed. Returns the first of those."""
    first = atomic_add(marks, CLAIMED, withheld)
    store_release(marks, WHOLE, 1)
    return first


_CLOSE = Kernel(_close)


@cache
def _kernel(estimator: Estimator) -> Kernel:
    evaluate = evaluation_hook(estimator)

    def evaluate_claims(evaluation: Evaluation, rows: Array, marks: Array, most: int) -> bool:
        """Up to `most` rows. Returns whether any may be left."""
        for _ in range(most // _CLAIM):
            first, is_whole, ready = atomic_add(marks, CLAIMED, _CLAIM), 0, 0
            while not is_whole and ready < first + _CLAIM:
                is_whole = load_acquire(marks, WHOLE)
                ready = load_acquire(marks, READY)
            if first >= ready:
                return False
            part = Evaluation(evaluation.data, evaluation.memo, evaluation.values[first:])
            evaluate(part, rows[first:], min(_CLAIM, ready - first))
        return True

    return Kernel(evaluate_claims)
