"""A digest of a user's function, class or object, with all of theirs that it uses, as it is in memory now.

It follows globals, closures, defaults, base classes, attributes and imports, and takes a module whole.
A library's code counts by its name. Comments, docstrings, layout and the names of files do not count.
"""

import copyreg
import dis
import hashlib
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import fields, is_dataclass
from functools import cached_property
from importlib.util import find_spec
from types import BuiltinFunctionType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from search.compiler.frozen import names_in, overloads, python_function
from search.domain import Domain
from search.user_code.errors import is_library
from search.user_code.source import source_of

HSTAR = ("search", "heuristics", "train", "experiments")
_PLAIN = (type(None), bool, int, float, complex, str, bytes, range, slice, type(...))
_BY_NAME = {"globals", "eval", "exec", "modules"}  # with these, code may reach any global
_BOOKKEEPING = {"_abc_impl", "__dict__", "__weakref__", "__doc__", "__module__", "__firstlineno__"}
_BOOKKEEPING |= {"__static_attributes__", "__dataclass_fields__", "__annotations__", "__slotnames__"}


def fingerprint(*roots: Any, package: str = "") -> str:
    """`package` is an installed one whose code counts as the user's."""
    digest, waiting = hashlib.sha256(), list(roots)
    met: dict[int, tuple[int, Any]] = {}  # each is held, or its id could be given to another
    while waiting:
        value = python_function(waiting.pop())
        if type(value) in _PLAIN:
            text = hex(value) if type(value) is int else repr(value)
        elif id(value) in met:
            text = f"#{met[id(value)][0]}"
        else:
            if not isinstance(value, tuple | frozenset | CodeType):  # which Python shares as it likes
                met[id(value)] = len(met), value
            name, parts = _parts(value, package)
            waiting += (parts := list(parts))
            text = f"{name}({len(parts)}"
        digest.update(f"{text}\n".encode(errors="backslashreplace"))
    return digest.hexdigest()[:16]


def is_own(value: Any, package: str = "") -> bool:
    """Whether the user wrote this function, class or module."""
    name = value.__name__ if isinstance(value, ModuleType) else value.__module__
    if package and str(name).partition(".")[0] == package:
        return True
    if isinstance(value, FunctionType) and not value.__code__.co_filename.startswith("<string>"):
        return not is_library(value.__code__.co_filename)
    module = value if isinstance(value, ModuleType) else sys.modules.get(name)
    places = [vars(module).get("__file__"), *vars(module).get("__path__", ())] if module else []
    if place := next(filter(None, places), None):
        return not is_library(place)
    return name is not None and name.partition(".")[0] not in (*sys.stdlib_module_names, *_installed(name))


def _installed(name: str) -> list[str]:
    """A part of a compiled library has no file of its own."""
    top = sys.modules.get(name.partition(".")[0])
    return [top.__name__] if top and is_library(vars(top).get("__file__") or "") else []


def _parts(value: Any, package: str) -> tuple[str, Iterable[Any]]:
    """What it is, and the values that it is made of."""
    if type(value) in (tuple, list):
        return type(value).__name__, value
    if type(value) is dict:
        return "dict", value.items()
    if isinstance(value, set | frozenset):
        return "set", sorted(fingerprint(item, package=package) for item in value)
    if isinstance(value, np.ndarray | np.generic) and not value.dtype.hasobject:
        return f"{value.dtype}{value.shape}{hashlib.sha256(value.tobytes()).hexdigest()}", ()
    if isinstance(value, FunctionType):
        cells = [cell.cell_contents for cell in value.__closure__ or () if cell != type(cell)()]
        if not is_own(value, package):
            return _name(value), cells  # a decorator's wrapper holds the user's function
        given = value.__defaults__, value.__kwdefaults__
        return "function", [value.__code__, given, cells, *overloads(value), *_used(value), _public(value)]
    if isinstance(value, CodeType):
        if len(source := source_of(value)) == 1:  # bytecode differs between versions of Python
            return source[0], ()
        return "code", (value.co_code, value.co_names, value.co_varnames, value.co_consts)
    if isinstance(value, type):
        if not is_own(value, package):
            return _name(value), ()
        body = {name: part for name, part in vars(value).items() if name not in _BOOKKEEPING}
        return value.__name__, (value.__bases__, sorted(body.items(), key=lambda pair: pair[0]))
    if isinstance(value, ModuleType):
        return ("module", [_public(value)]) if is_own(value, package) else (value.__name__, ())
    if isinstance(value, MethodType):
        return "method", (value.__func__, value.__self__)
    if isinstance(value, BuiltinFunctionType):
        return _name(value), [value.__self__] * (not isinstance(value.__self__, ModuleType))
    return "object", (type(value), _state(value))


def _state(value: Any) -> Any:
    """As pickle would take it, where that gives the same each time."""
    if isinstance(value, Domain) and hasattr(value, "identity"):
        return value.identity
    if isinstance(value, staticmethod | classmethod):
        return value.__func__
    if isinstance(value, property | cached_property):
        return value.fget if isinstance(value, property) else value.func
    if "torch" in sys.modules and isinstance(value, sys.modules["torch"].Tensor):
        with suppress(ValueError):  # a lazy module's weights do not exist yet
            return str(value.dtype), value.detach().to_dense().cpu().double().numpy()
    if is_dataclass(value):
        return [getattr(value, field.name, None) for field in fields(value) if field.compare]
    with suppress(Exception):  # a lock or an open file has no state to take
        reduced = copyreg.dispatch_table.get(type(value), lambda each: each.__reduce_ex__(4))(value)
        if isinstance(reduced, str):  # a global, such as a function under `functools.cache`
            return reduced, getattr(value, "__wrapped__", None)
        return [list(part) if isinstance(part, Iterator) else part for part in reduced[1:]]
    return getattr(value, "__dict__", None)


def _used(function: FunctionType) -> Iterator[Any]:
    """The globals that it names, and the user's modules that it imports when it is called."""
    scope, code = function.__globals__, function.__code__
    if _BY_NAME.intersection(names_in(code)):
        yield _public(scope)
    steps = list(_instructions(code))
    for number, step in enumerate(steps):
        if step.opname in ("LOAD_GLOBAL", "LOAD_NAME") and not step.argval.startswith("__"):
            yield scope.get(step.argval)
        elif step.opname == "IMPORT_NAME":
            level, names = steps[number - 2].argval, steps[number - 1].argval
            with suppress(ImportError, ValueError):  # the function will say so, if it gets that far
                spec = None if level else find_spec(step.argval.partition(".")[0])
                if level or (spec and (spec.origin is None or _is_users_source(spec.origin))):
                    yield __import__(step.argval, scope, None, names, level)


def _is_users_source(origin: str) -> bool:
    return origin.endswith(".py") and not is_library(origin)


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from (step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG")
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)


def _public(namespace: Any) -> list[tuple[str, Any]]:
    items = (namespace if isinstance(namespace, Mapping) else vars(namespace)).items()
    return sorted((pair for pair in items if not pair[0].startswith("__")), key=lambda pair: pair[0])


def _name(value: Any) -> str:
    """Without hstar's module, so that a release may move it."""
    module = str(value.__module__)
    return value.__qualname__ if module.partition(".")[0] in HSTAR else f"{module}.{value.__qualname__}"
