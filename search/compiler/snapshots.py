"""Copies of a user's functions that keep the constants which they had when they were handed over.

Numba reads a global when it first compiles a function, and never again. A function whose global or array has
changed since would run as its former self. So each content gets a copy of its own, and equal contents share
one, and with it their kernels.
"""

from types import CellType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np
from numba.extending import is_jitted, register_jitable

from search.compiler.frozen import OPTIONS, frozen_digest, frozen_values, is_compilers, names_in, overloads
from search.user_code.errors import is_library, users_code

_copies: dict[tuple[Any, ...], Any] = {}


def checked_hook(function: Any) -> Any:
    """A hook like `function` in which a bad index raises IndexError. The functions that it names become such
    hooks too, so none of them needs a decorator."""
    return _snapshot(function, checked=True)


def freeze_hooks(holder: Any) -> None:
    """Replaces the user's hooks among the fields of a frozen dataclass."""
    for name, value in vars(holder).items():
        if callable(value):
            vars(holder)[name] = _snapshot(value, checked=False)


def _snapshot(value: Any, checked: bool, names: tuple[str, ...] = ()) -> Any:
    """`names` are the attributes that may be read of a module."""
    if isinstance(value, np.ndarray):
        return value.copy(order="K")
    if isinstance(value, tuple):
        return getattr(value, "_make", tuple)(_snapshot(item, checked=False) for item in value)
    if isinstance(value, ModuleType) and not is_library(vars(value).get("__file__") or "<frozen>"):
        return _module_copy(value, names)
    if is_jitted(value) and not is_library(value.py_func.__code__.co_filename):
        options = {key: option for key, option in value.targetoptions.items() if key != "nopython"}
        return _copy(value.py_func, False, numba.njit(**options), repr(options))
    if not isinstance(value, FunctionType) or is_compilers(value.__module__) or overloads(value):
        return value
    is_users_hook = vars(value).get("is_hook") and not is_library(value.__code__.co_filename)
    if vars(value).get("checked") in (True, checked) or not (checked or is_users_hook):
        return value
    return _copy(value, checked, register_jitable(forceinline=True, boundscheck=checked or None, **OPTIONS))


def _copy(function: FunctionType, checked: bool, compiler: Any, options: str = "") -> Any:
    places = [(code.co_filename, code.co_firstlineno) for code in users_code(frozen_values(function, set()))]
    key = frozen_digest(function), checked, options, *places  # the places are for error messages
    if key not in _copies:
        # A cached kernel imports the modules of its hooks when it loads, and the user's may be gone by then.
        scope, originals = function.__globals__ | {"__name__": __name__}, function.__closure__ or ()
        cells, names = tuple(CellType() for _ in originals), tuple(names_in(function.__code__))
        defaults = _snapshot(function.__defaults__, checked=False)
        copy = FunctionType(function.__code__, scope, function.__name__, defaults, cells)
        copy.__qualname__ = function.__qualname__ + "_checked" * checked
        vars(copy).update(vars(function), checked=checked)
        _copies[key] = compiler(copy)  # before its names are filled in, since it may call itself
        scope |= {name: _snapshot(scope[name], checked, names) for name in names if name in scope}
        for cell, original in zip(cells, originals, strict=True):
            cell.cell_contents = _snapshot(original.cell_contents, checked, names)
    return _copies[key]


def _module_copy(module: ModuleType, names: tuple[str, ...]) -> ModuleType:
    copy, content = ModuleType(module.__name__), vars(module)
    for name in content.keys() & names:  # without itself, or two modules that import each other never end
        vars(copy)[name] = _snapshot(content[name], False, tuple(other for other in names if other != name))
    return copy
