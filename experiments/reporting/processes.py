"""A report's work in several processes. Reading and drawing hold the GIL, so threads would gain nothing."""

import gc
import multiprocessing
import signal
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from typing import Any, TypeVar

from search.errors import InputError

T = TypeVar("T")
_tasks: list[Callable[[], Any]] = []  # in a worker


@contextmanager
def seldom_collecting() -> Iterator[None]:
    """A report makes millions of small objects, and by default every few hundred start a collection."""
    thresholds = gc.get_threshold()
    gc.set_threshold(200_000)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)


def results_of(tasks: Sequence[Callable[[], T]], cores: int) -> list[T]:
    """A forked worker inherits the tasks, so their data is not copied.

    macOS and Windows spawn theirs, and each would run the script that called `Lab.report` from its top.
    """
    if (workers := min(cores, len(tasks))) < 2 or multiprocessing.get_start_method() != "fork":
        return [task() for task in tasks]
    pool = ProcessPoolExecutor(workers, initializer=_start_worker, initargs=(tasks,))
    try:
        return list(pool.map(_run, range(len(tasks))))
    except BrokenProcessPool as error:
        raise InputError(
            "a process of the report was killed, perhaps for lack of memory; try threads=1"
        ) from error
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker(tasks: Sequence[Callable[[], Any]]) -> None:
    """The pool ends its workers with SIGTERM, which a job under submitit ignores."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    gc.freeze()  # or each collection would walk, and so copy, all that the parent had loaded
    _tasks[:] = tasks


def _run(number: int) -> Any:
    return _tasks[number]()
