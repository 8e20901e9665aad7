"""Searching many instances at once, in threads that stop when the caller does."""

import dataclasses
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress

from search.domain import Array
from search.result import Limits, Result

# Searches this short are mostly Python. Side by side they would wait for its lock, inside their `seconds`.
_QUICK_SECONDS = 0.0003
_PATIENCE = 0.005  # of the other threads, with one that is meant to be quick


def _keep_torch_to(threads: int) -> None:
    """Each thread that calls torch gets a team of its own, by default of all the cores."""
    if torch := sys.modules.get("torch"):
        torch.set_num_threads(threads)


def search_all(
    search: Callable[..., Result],
    starts: Mapping[int, Array],
    limits: Limits,
    workers: int,
    threads: int,
    finished: Callable[[int, Result], None],
) -> None:
    """Calls `finished` with the key and result of each start as it ends, in one thread at a time.

    Each of the `workers` may use `threads` of torch's.
    An exception, Ctrl-C too, cancels the searches that are under way and does not wait for them.
    """
    cancel, turn, waiting = threading.Event(), threading.Lock(), deque(starts.items())
    limits, usual, ended = dataclasses.replace(limits, cancel=cancel), 0.0, time.perf_counter()

    def work(is_first: bool) -> None:
        nonlocal usual, ended
        while waiting and not cancel.is_set():
            if not is_first and usual < _QUICK_SECONDS and time.perf_counter() - ended < _PATIENCE:
                cancel.wait(_PATIENCE)
                continue
            key, start = None, None
            with suppress(IndexError):  # another thread took the last
                key, start = waiting.popleft()
            if key is not None:
                result = search(start=start, limits=limits)
                with turn:
                    if not cancel.is_set():
                        finished(key, result)
                        usual, ended = 0.9 * usual + 0.1 * result.seconds, time.perf_counter()

    pool = ThreadPoolExecutor(workers, initializer=_keep_torch_to, initargs=(threads,))
    try:
        for future in as_completed([pool.submit(work, number == 0) for number in range(workers)]):
            future.result()
    finally:
        with turn:
            cancel.set()
        pool.shutdown(wait=False)
