"""Searching many instances at once, in threads that stop when the caller does."""

import dataclasses
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor, as_completed

from search.domain import Array
from search.result import Limits, Result
from search.support.machine import free_megabytes


def search_all(
    search: Callable[..., Result],
    starts: Mapping[int, Array],
    limits: Limits,
    workers: int,
    finished: Callable[[int, Result], None],
    jobs_at_once: int = 1,
) -> None:
    """Calls `finished` in this thread with the key and result of each start, as it ends.

    An exception, Ctrl-C too, cancels the searches that are under way and does not wait for them.
    """
    cancel = threading.Event()
    sharers = workers * jobs_at_once
    memory = limits.memory_mb or (free_megabytes() / sharers if sharers > 1 else None)
    limits = dataclasses.replace(limits, memory_mb=memory, cancel=cancel)
    pool = ThreadPoolExecutor(workers)
    try:
        keys = {pool.submit(search, start=start, limits=limits): key for key, start in starts.items()}
        for future in as_completed(keys):
            finished(keys.pop(future), future.result())
    finally:
        cancel.set()
        pool.shutdown(wait=False, cancel_futures=True)
