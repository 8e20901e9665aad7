"""Generic code in, one specialised and disk-cached machine function out.

Generic code is written as closures: a factory takes a domain's or heuristic's *hooks* and sizes, and returns
a *kernel* that calls them. Numba freezes closure variables, so sizes become constants and hooks are inlined.
Wrap each factory in `functools.cache`, so that equal arguments give the same kernel.

Numba's own cache would be wrong here: it does not notice an edit to a function that a kernel calls, and lets
processes that race swap the code of two signatures. So each specialisation has its own cache file, named by
a digest of everything that is frozen into it. The digest follows the functions and constants that are
named, directly or as attributes of modules.

Nothing here counts references, which costs up to ten times the search itself. Hooks and kernels therefore
cannot allocate: Python owns every array, and a kernel that needs more room returns and is called again.
"""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FunctionType
from typing import Any, TypeVar

import numba
import numpy as np
from numba.core.errors import NumbaError, UnsupportedBytecodeError
from numba.extending import register_jitable

from search.compiler.frozen import OPTIONS, frozen_digest, frozen_values
from search.compiler.kernel_cache import cache_for
from search.errors import InputError
from search.user_code.errors import rejection

Hook = Callable[..., Any]
F = TypeVar("F", bound=Hook)

ADDRESS = np.dtype(np.int64, metadata={"address": True})  # fingerprints pass over an array of these
_lock = threading.Lock()
_thread = threading.local()


def hook(function: F) -> F:
    """Let kernels call `function`, inlined."""
    vars(function)["is_hook"] = True
    return register_jitable(forceinline=True, **OPTIONS)(function)


def compile_seconds() -> float:
    """The time this thread has spent so far on compiling kernels, loading them, or waiting for that."""
    return getattr(_thread, "seconds", 0.0)


@contextmanager
def preparing() -> Iterator[None]:
    """Count the block in `compile_seconds`, and so not in a search's time."""
    started, before = time.perf_counter(), compile_seconds()
    try:
        yield
    finally:
        _thread.seconds = before + time.perf_counter() - started


class Kernel:
    """A function that Python calls, compiled for each set of argument types. It runs without the GIL."""

    def __init__(self, function: Hook) -> None:
        self._function = function
        self._compiled: dict[tuple[Any, ...], Any] = {}
        self._entry_points: dict[tuple[Any, ...], Any] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Kernel, (self._function,)

    def __call__(self, *arguments: Any) -> Any:
        return (self._entry_points.get(_type_key(arguments)) or self._entry_point(arguments))(*arguments)

    def specialise(self, *arguments: Any) -> Any:
        """The machine function for arguments of these types, which it does not check again.

        Keep it across the calls of a tight loop. Numba's dispatcher is passed by, since it is slow on tuples,
        and takes two named tuples of one name for the same type.
        """
        return self._entry_points.get(_type_key(arguments)) or self._entry_point(arguments)

    def dispatcher(self, *arguments: Any) -> Any:
        key = _type_key(arguments)
        if key not in self._compiled:
            with preparing(), _lock:
                if key not in self._compiled:
                    self._compiled[key] = _compile(self._function, tuple(map(numba.typeof, arguments)))
        return self._compiled[key]

    def _entry_point(self, arguments: tuple[Any, ...]) -> Any:
        (compiled,) = self.dispatcher(*arguments).overloads.values()
        return self._entry_points.setdefault(_type_key(arguments), compiled.entry_point)


def _type_key(values: tuple[Any, ...]) -> tuple[Any, ...]:
    """Tells apart what `numba.typeof` does, in a small part of its time."""
    key: list[Any] = []
    for value in values:
        if isinstance(value, np.ndarray):
            flags = value.flags
            key += value.dtype, value.ndim, flags.c_contiguous or 2 * flags.f_contiguous, flags.writeable
        elif isinstance(value, tuple):
            key += type(value), _type_key(value)
        else:
            key.append(type(value))
    return tuple(key)


def _compile(function: Any, signature: tuple[Any, ...]) -> Any:
    digest = frozen_digest((function, signature, repr((OPTIONS, numba.config.BOUNDSCHECK, numba.config.OPT))))
    clone = FunctionType(function.__code__, function.__globals__, closure=function.__closure__)
    clone.__qualname__ = f"{function.__name__}_{digest[:24]}"
    dispatcher = numba.njit(nogil=True, no_cfunc_wrapper=True, **OPTIONS)(clone)
    dispatcher._cache = cache_for(clone)
    try:
        dispatcher.compile(signature)
    except (NumbaError, UnsupportedBytecodeError) as error:
        if message := rejection(error, frozen_values(function, set())):
            raise InputError(message) from error
        raise
    dispatcher.disable_compile()
    return dispatcher
