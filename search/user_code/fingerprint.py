"""A digest of a user's function, class or object, with all of theirs that it uses, as it is in memory now.

It follows globals, closures, defaults, base classes, attributes and imports, and takes a module whole.
An environment variable counts if the code reads any and spells that one's name.
A library's code counts by its name. Comments, docstrings, layout and the names of files do not count.
"""

import builtins
import dis
import hashlib
import os
import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from importlib.util import find_spec
from types import BuiltinFunctionType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from search.compiler.frozen import is_compilers, names_in, overloads, python_function
from search.jit import ADDRESS
from search.user_code.errors import is_library
from search.user_code.objects import content_of
from search.user_code.reads import portable
from search.user_code.source import source_of

HSTAR = ("search", "heuristics", "train", "experiments")
_PLAIN = (type(None), bool, int, float, complex, str, bytes, range, slice, type(...))
_BY_NAME = {"globals", "eval", "exec"}  # with these, code may reach any global
# These say where a process runs, and differ between the processes and launches of one run.
_OF_THE_MACHINE = re.compile(r"(SLURM|SUBMITIT|MASTER|LOCAL|CUDA)_.*|.*_NUM_THREADS|RANK|WORLD_SIZE|TMPDIR|_")
_BOOKKEEPING = {"_abc_impl", "__dict__", "__weakref__", "__doc__", "__module__", "__firstlineno__"}
_BOOKKEEPING |= {"__static_attributes__", "__dataclass_fields__", "__annotations__", "__slotnames__"}


def fingerprint(*roots: Any, package: str = "", within: tuple[Any, ...] = ()) -> str:
    """`package` is an installed one whose code counts as the user's. The objects `within` do not count."""
    digest, waiting, words = hashlib.sha256(), list(roots), set[str]()
    met = {id(each): (0, each) for each in within}  # each is held, or its id could be given to another
    while waiting:
        value = python_function(waiting.pop())
        words.update(_words(value))
        if type(value) in _PLAIN:
            text = hex(value) if type(value) is int else repr(value)
        elif id(value) in met:
            text = f"#{met[id(value)][0]}"
        else:
            if not isinstance(value, tuple | frozenset | CodeType):  # which Python shares as it likes
                met[id(value)] = len(met), value
            name, parts = _parts(value, package, within)
            waiting += (parts := list(parts))
            text = f"{name}({len(parts)}"
        digest.update(f"{text}\n".encode(errors="backslashreplace"))
    if words & {"environ", "getenv"}:
        for name in sorted(words & os.environ.keys()):
            if not _OF_THE_MACHINE.fullmatch(name):
                digest.update(repr((name, os.environ[name])).encode())
    return digest.hexdigest()[:16]


def _words(value: Any) -> Iterator[str]:
    """The names and text in it."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, CodeType | tuple):
        for part in value.co_names + value.co_consts if isinstance(value, CodeType) else value:
            yield from _words(part)


def is_own(value: Any, package: str = "") -> bool:
    """Whether the user wrote this function, class or module."""
    name = value.__name__ if isinstance(value, ModuleType) else str(value.__module__)
    if package and name.partition(".")[0] == package:
        return True
    if name in ("None", "builtins") and not isinstance(value, ModuleType):  # `exec` gives no module
        is_python = isinstance(value, FunctionType) or "__module__" in vars(value)
        return is_python and getattr(builtins, value.__name__, None) is not value
    if isinstance(value, FunctionType) and not value.__code__.co_filename.startswith("<string>"):
        return not is_library(value.__code__.co_filename)
    module = value if isinstance(value, ModuleType) else sys.modules.get(name)
    places = [vars(module).get("__file__"), *vars(module).get("__path__", ())] if module else []
    if place := next(filter(None, places), None):
        return not is_library(place)
    return name.partition(".")[0] not in (*sys.stdlib_module_names, *_installed(name))


def _installed(name: str) -> list[str]:
    """A part of a compiled library has no file of its own."""
    top = sys.modules.get(name.partition(".")[0])
    return [top.__name__] if top and is_library(vars(top).get("__file__") or "") else []


def _parts(value: Any, package: str, within: tuple[Any, ...]) -> tuple[str, Iterable[Any]]:
    """What it is, and the values that it is made of."""
    if type(value) in (tuple, list):
        return type(value).__name__, value
    if type(value) is dict:
        return "dict", value.items()
    if isinstance(value, set | frozenset):
        return "set", sorted(fingerprint(item, package=package, within=(*within, value)) for item in value)
    if isinstance(value, np.ndarray | np.generic) and not value.dtype.hasobject:
        if value.dtype.metadata == ADDRESS.metadata:
            return "addresses", ()
        return f"{value.dtype}{value.shape}{hashlib.sha256(value.tobytes()).hexdigest()}", ()
    if isinstance(value, FunctionType):
        if compiled := vars(value).get("_torchdynamo_orig_callable"):
            return "torch.compile", [compiled]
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
        if is_compilers(type(value).__module__):  # a jitclass derives from the class that was written
            return "jitclass", (value.__bases__, str(vars(value)["class_type"].struct))
        body = {name: part for name, part in vars(value).items() if name not in _BOOKKEEPING}
        return value.__name__, (type(value), value.__bases__, sorted(body.items(), key=lambda pair: pair[0]))
    if isinstance(value, ModuleType):
        return ("module", [_public(value)]) if is_own(value, package) else (value.__name__, ())
    if isinstance(value, MethodType):
        return "method", (value.__func__, value.__self__)
    if isinstance(value, BuiltinFunctionType):
        return _name(value), [value.__self__] * (not isinstance(value.__self__, ModuleType))
    return "object", (type(value), content_of(value, is_own(type(value), package)))


def _used(function: FunctionType) -> Iterator[Any]:
    """The globals that it names, and the user's modules that it imports when it is called."""
    scope, code = function.__globals__, function.__code__
    yield from scope.get("__effects__", ())
    if {"sys", "modules"} <= set(names_in(code)):
        yield _public(scope)
    steps = list(_instructions(code))
    for number, step in enumerate(steps):
        if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
            if step.argval == "__file__":  # by which it finds the files beside it
                yield portable(scope.get("__file__", ""))
            elif step.argval in _BY_NAME and step.argval not in scope:
                yield _public(scope)
            elif not step.argval.endswith("__"):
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
    return sorted(
        (pair for pair in items if pair[0] == "__effects__" or pair[0][-2:] != "__"), key=lambda pair: pair[0]
    )


def _name(value: Any) -> str:
    """Without hstar's module, so that a release may move it."""
    module = str(value.__module__)
    return value.__qualname__ if module.partition(".")[0] in HSTAR else f"{module}.{value.__qualname__}"
