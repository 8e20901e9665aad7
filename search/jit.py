"""Generic code in, one specialised and disk-cached machine function out.

Generic code is written as closures: a factory takes a domain's or heuristic's *hooks* and sizes, and returns
a *kernel* that calls them. Numba freezes closure variables, so sizes become constants and hooks are inlined.
Wrap each factory in `functools.cache`, so that equal arguments give the same kernel.

Numba's own cache would be wrong here: it does not notice an edit to a function that a kernel calls, and lets
processes that race swap the code of two signatures. So each specialisation has its own cache file, named by
a digest of everything that is frozen into it. The digest follows the functions and constants that are
named, directly or as attributes of modules, but not the bodies of numba's overloads.

Nothing here counts references, which costs up to ten times the search itself. Hooks and kernels therefore
cannot allocate: Python owns every array, and a kernel that needs more room returns and is called again.
"""

import hashlib
import pickle
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import Enum, EnumType
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any, TypeVar

import numba
import numpy as np
from numba.core.errors import NumbaError, UnsupportedBytecodeError
from numba.extending import register_jitable

from search.compiler.kernel_cache import cache_for
from search.errors import InputError
from search.user_code.errors import rejection

Hook = Callable[..., Any]
F = TypeVar("F", bound=Hook)

_OPTIONS = {"_nrt": False, "error_model": "numpy"}
_CONSTANTS = (bool, int, float, complex, str, bytes, np.generic, np.ndarray, np.dtype, slice, type(None))
_COMPILER = ("numba", "numpy", "llvmlite")
_checked: dict[Hook, Hook] = {}
_lock = threading.Lock()
_thread = threading.local()


def hook(function: F) -> F:
    """Let kernels call `function`, inlined."""
    return register_jitable(forceinline=True, **_OPTIONS)(function)


def checked_hook(function: Any) -> Any:
    """A hook like `function` in which a bad index raises IndexError. The functions that it names become such
    hooks too, so none of them needs a decorator. Anything but a Python function is returned as it is."""
    if not isinstance(function, FunctionType) or _is_compilers(function.__module__):
        return function
    if function not in _checked:
        scope, originals = dict(function.__globals__), function.__closure__ or ()
        cells = tuple(CellType() for _ in originals)
        clone = FunctionType(function.__code__, scope, function.__name__, function.__defaults__, cells)
        clone.__qualname__ = f"{function.__qualname__}_checked"
        register_jitable(forceinline=True, boundscheck=True, **_OPTIONS)(clone)
        _checked[function] = _checked[clone] = clone
        scope |= {name: checked_hook(scope[name]) for name in _names(function.__code__) if name in scope}
        for cell, original in zip(cells, originals, strict=True):
            cell.cell_contents = checked_hook(original.cell_contents)
    return _checked[function]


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

    def __call__(self, *arguments: Any) -> Any:
        return self.specialise(*arguments)(*arguments)

    def specialise(self, *arguments: Any) -> Any:
        """The machine function for arguments of these types. Keep it across the calls of a tight loop."""
        key = tuple(map(_type_key, arguments))
        if key not in self._compiled:
            with preparing(), _lock:
                if key not in self._compiled:
                    self._compiled[key] = _compile(self._function, tuple(map(numba.typeof, arguments)))
        return self._compiled[key]


def _type_key(value: Any) -> Any:
    """Tells apart what `numba.typeof` does, in a tenth of its time."""
    if isinstance(value, np.ndarray):
        flags = value.flags
        return value.dtype, value.ndim, flags.c_contiguous, flags.fnc, flags.writeable
    if isinstance(value, tuple):
        return type(value), *map(_type_key, value)
    return type(value)


def _compile(function: Any, signature: tuple[Any, ...]) -> Any:
    digest = hashlib.sha256(repr((_OPTIONS, numba.config.BOUNDSCHECK, numba.config.OPT)).encode())
    for part in _frozen_parts((function, signature), set()):
        digest.update(part)
    clone = FunctionType(function.__code__, function.__globals__, closure=function.__closure__)
    clone.__qualname__ = f"{function.__name__}_{digest.hexdigest()[:24]}"
    dispatcher = numba.njit(nogil=True, no_cfunc_wrapper=True, **_OPTIONS)(clone)
    dispatcher._cache = cache_for(clone)
    try:
        dispatcher.compile(signature)
    except (NumbaError, UnsupportedBytecodeError) as error:
        if message := rejection(error, frozen_values(function, set())):
            raise InputError(message) from error
        raise
    dispatcher.disable_compile()
    return dispatcher


def frozen_values(value: Any, seen: set[Any]) -> Iterator[Any]:
    """`value`, and all that compiling it freezes, as loaded in this process rather than as it is on disk."""
    value = getattr(value, "_defn", value)  # an intrinsic
    value = getattr(value, "py_func", value)  # a jitted function
    yield value
    if isinstance(value, tuple):
        for item in value:
            yield from frozen_values(item, seen)
    elif isinstance(value, FunctionType) and value not in seen and not _is_compilers(value.__module__):
        seen.add(value)
        names = tuple(_names(value.__code__))
        named = tuple(value.__globals__.get(name) for name in names)
        cells = tuple(cell.cell_contents for cell in value.__closure__ or ())
        yield from frozen_values((value.__code__, named, cells, value.__defaults__), seen)
        for attribute in _attributes(named + cells, names, set()):
            yield from frozen_values(attribute, seen)


def _attributes(values: tuple[Any, ...], names: tuple[str, ...], seen: set[Any]) -> Iterator[Any]:
    """What `names` may mean after a dot, as in `tables.SIZE`."""
    for value in values:
        if isinstance(value, ModuleType) and value not in seen and not _is_compilers(value.__name__):
            seen.add(value)
            yield (found := tuple(vars(value).get(name) for name in names))
            yield from _attributes(found, names, seen)
        elif isinstance(value, EnumType):
            yield tuple(value)


def _frozen_parts(root: Any, seen: set[Any]) -> Iterator[bytes]:
    """Everything that decides the machine code."""
    for value in frozen_values(root, seen):
        if isinstance(value, FunctionType):
            yield f"{value.__module__}.{value.__qualname__}".encode()
        elif isinstance(value, CodeType):
            yield value.co_code + repr(value.co_names).encode()
            yield from _frozen_parts(value.co_consts, seen)
        elif isinstance(value, tuple):
            yield b"(%d" % len(value)
        elif isinstance(value, numba.types.Type):
            # A named tuple's type has neither its fields' order nor its module in its name.
            named_tuple = getattr(value, "instance_class", None)
            yield repr((value.name, named_tuple, getattr(named_tuple, "_fields", None))).encode()
            yield from _frozen_parts(getattr(value, "types", None), seen)
        elif isinstance(value, type):
            yield repr((value, getattr(value, "_fields", None))).encode()
        elif isinstance(value, Enum):
            yield repr(value).encode()
        elif isinstance(value, _CONSTANTS):
            yield pickle.dumps(value, protocol=4)


def _is_compilers(module: str | None) -> bool:
    return str(module).partition(".")[0] in _COMPILER


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)
