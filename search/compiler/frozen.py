"""What numba freezes into machine code: a function, and the functions and constants that it names.

They are read as loaded in this process, and not as they are on disk.
"""

import hashlib
import pickle
from collections.abc import Iterator
from enum import Enum, EnumType
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np
from numba.core.typing.templates import builtin_registry

from search.user_code.errors import is_library

OPTIONS = {"_nrt": False, "error_model": "numpy"}
_CONSTANTS = (bool, int, float, complex, str, bytes, np.generic, np.ndarray, np.dtype, slice, type(None))
_COMPILER = ("numba", "numpy", "llvmlite")


def frozen_digest(root: Any) -> str:
    """Of everything that decides the machine code."""
    digest = hashlib.sha256()
    for part in _frozen_parts(root, set()):
        digest.update(part)
    return digest.hexdigest()


def frozen_values(value: Any, seen: set[Any]) -> Iterator[Any]:
    """`value`, and all that compiling it freezes."""
    yield (value := python_function(value))
    if isinstance(value, tuple):
        for item in value:
            yield from frozen_values(item, seen)
    elif isinstance(value, FunctionType) and value not in seen and not is_compilers(value.__module__):
        seen.add(value)
        names = tuple(names_in(value.__code__))
        named = tuple(value.__globals__.get(name) for name in names)
        cells = tuple(cell.cell_contents for cell in value.__closure__ or ())
        yield from frozen_values((value.__code__, named, cells, value.__defaults__), seen)
        for attribute in (*_attributes(named + cells, names, set()), *overloads(value)):
            yield from frozen_values(attribute, seen)


def python_function(value: Any) -> Any:
    """That of an intrinsic or a jitted function. Anything else is returned as it is."""
    if is_compilers(type(value).__module__):
        return getattr(value, "_defn", None) or getattr(value, "py_func", value)
    return value


def overloads(function: FunctionType) -> list[FunctionType]:
    """The bodies that a user has given their function with numba's `overload`."""
    if is_library(function.__code__.co_filename):
        return []
    kinds = (kind for value, kind in builtin_registry.globals if value is function)
    bodies = (getattr(each, "_overload_func", None) for kind in kinds for each in kind.templates)
    return [body for body in bodies if body and not is_library(body.__code__.co_filename)]


def is_compilers(module: str | None) -> bool:
    return str(module).partition(".")[0] in _COMPILER


def names_in(code: CodeType) -> Iterator[str]:
    """Of the globals and attributes that it uses, in nested functions too."""
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from names_in(constant)


def _attributes(values: tuple[Any, ...], names: tuple[str, ...], seen: set[Any]) -> Iterator[Any]:
    """What `names` may mean after a dot, as in `tables.SIZE`."""
    for value in values:
        if isinstance(value, ModuleType) and value not in seen and not is_compilers(value.__name__):
            seen.add(value)
            yield (found := tuple(vars(value).get(name) for name in names))
            yield from _attributes(found, names, seen)
        elif isinstance(value, EnumType):
            yield tuple(value)


def _frozen_parts(root: Any, seen: set[Any]) -> Iterator[bytes]:
    for value in frozen_values(root, seen):
        if isinstance(value, FunctionType):
            yield f"{value.__module__}.{value.__qualname__}".encode()
        elif isinstance(value, CodeType):
            yield value.co_code + repr(value.co_names).encode()
            yield from _frozen_parts(value.co_consts, seen)
        elif isinstance(value, tuple):
            yield repr((len(value), getattr(value, "_fields", None))).encode()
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
