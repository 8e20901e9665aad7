"""Taking turns on what searches share, such as a GPU. The wait is no part of a search's time."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

_thread = threading.local()


def waited_seconds() -> float:
    """That this thread has spent so far on waiting for its turns."""
    return getattr(_thread, "seconds", 0.0)


@contextmanager
def turn(lock: threading.Lock) -> Iterator[None]:
    asked = time.perf_counter()
    with lock:
        _thread.seconds = waited_seconds() + time.perf_counter() - asked
        yield
