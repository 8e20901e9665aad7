"""Searching many instances at once, in threads that stop when the caller does."""

import dataclasses
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Mapping
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import suppress

from experiments.config import Config
from search.domain import Array
from search.result import Limits, Result, Status
from search.support.machine import free_megabytes

Search = Callable[..., Result]

# Searches this short are mostly Python. Side by side they would wait for its lock, inside their `seconds`.
_QUICK_SECONDS = 0.0003
_PATIENCE = 0.005  # of the other threads, with one that is meant to be quick
_WAKING_SECONDS = 0.1


def _keep_torch_to(threads: int) -> None:
    """Each thread that calls torch gets a team of its own, by default of all the cores."""
    if torch := sys.modules.get("torch"):
        torch.set_num_threads(threads)


def memory_share(config: Config, workers: int) -> float:
    """In MiB, of each of so many searches at once."""
    return free_megabytes() / (workers * config.jobs_at_once)


def search_all(
    config: Config,
    with_threads: Callable[[int], Search],
    starts: Mapping[int, Array],
    finished: Callable[[int, Result, float | None], None],
) -> None:
    """Calls `finished` with each key, its result and the memory limit if that was short, one call at a time.

    A result must not depend on the number of cores. So the searches that run out of their share of the memory
    begin again, half as many at once, each with more memory and threads. Once they are the greater number,
    those that have not begun wait for that too.
    """
    left, workers, lead = dict(starts), 2 * config.cores, 0

    def ended(key: int, result: Result) -> bool:
        nonlocal lead
        lacked = result.status == Status.MEMORY_LIMIT or result.short_of_memory
        if lacked and limits.more_memory:
            lead -= 1
        else:
            finished(key, result, (limits.memory_mb or free_megabytes()) if lacked else None)
            del left[key]
            lead += 1
        return lead >= 0

    while left:
        workers, lead, limits = min(workers // 2, len(left)), 0, Limits(**vars(config.limits))
        if workers * config.jobs_at_once > 1 and limits.memory_mb is None:
            limits = dataclasses.replace(
                limits, memory_mb=memory_share(config, workers), more_memory=workers > 1
            )
        threads = config.cores // workers
        side_by_side(with_threads(threads), left, limits, workers, threads, ended)


def side_by_side(
    search: Search,
    starts: Mapping[int, Array],
    limits: Limits,
    workers: int,
    threads: int,
    finished: Callable[[int, Result], bool],
) -> None:
    """No search begins once `finished` has returned False. Each worker may use `threads` of torch's.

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
                        if not finished(key, result):
                            waiting.clear()
                        usual, ended = 0.9 * usual + 0.1 * result.seconds, time.perf_counter()

    pool = ThreadPoolExecutor(workers, initializer=_keep_torch_to, initargs=(threads,))
    try:
        running = {pool.submit(work, number == 0) for number in range(workers)}
        while running:  # a Ctrl-C that another thread received is raised only when this one wakes
            done, running = wait(running, _WAKING_SECONDS, FIRST_EXCEPTION)
            for future in done:
                future.result()
    finally:
        with turn:
            cancel.set()
        pool.shutdown(wait=False)
