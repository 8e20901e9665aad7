"""What counts of an object that a user's code holds: its content, and nothing that varies by itself."""

import copyreg
import sys
from collections.abc import Iterator, Mapping, MappingView
from contextlib import suppress
from dataclasses import fields, is_dataclass
from functools import cached_property
from pathlib import Path
from types import MappingProxyType
from typing import Any

import numpy as np
from llvmlite import ir

from search.compiler.frozen import is_compilers
from search.domain import Domain
from search.user_code.loading import DRAWN_SEEDS
from search.user_code.reads import portable


def content_of(value: Any, is_users: bool) -> Any:
    """`is_users` is said of its class. A class may choose for itself, by a method `__fingerprint__`."""
    if hasattr(type(value), "__fingerprint__"):
        return value.__fingerprint__()
    if isinstance(value, Domain) and hasattr(value, "identity"):
        return value.identity
    return _pickled(value) if is_users else _of_a_library(value)


def _of_a_library(value: Any) -> Any:
    if isinstance(value, staticmethod | classmethod):
        return value.__func__
    if isinstance(value, property | cached_property):
        return value.fget if isinstance(value, property) else value.func
    if isinstance(value, ir.Type):  # it caches its text once it has been compiled
        return str(value)
    if isinstance(value, Path):
        return portable(value)
    if isinstance(value, np.random.BitGenerator) and _is_unseeded(value):
        return None
    if isinstance(value, np.random.RandomState) and _is_unseeded(value._bit_generator):
        return None
    if isinstance(value, np.vectorize):
        return value.pyfunc, value.otypes, value.signature, value.excluded
    if is_compilers(type(value).__module__) and hasattr(value, "__wrapped__"):  # as by `numba.vectorize`
        return value.__wrapped__
    if isinstance(value, MappingProxyType | MappingView) or "numba.typed" in str(type(value)):
        return list(value.items() if isinstance(value, Mapping) else value)
    if "torch" in sys.modules and isinstance(value, sys.modules["torch"].Tensor):
        with suppress(ValueError):  # a lazy module's weights do not exist yet
            return str(value.dtype), value.detach().to_dense().cpu().double().numpy()
    if is_dataclass(value):
        return [getattr(value, field.name, None) for field in fields(value) if field.compare]
    # One that its library keeps, such as `os.environ` or the generator behind `random.choice`, goes by name.
    kept = getattr(sys.modules.get(type(value).__module__), "__dict__", {})
    return next((name for name, each in kept.items() if each is value), None) or _pickled(value)


def _is_unseeded(bits: np.random.BitGenerator) -> bool:
    return isinstance(seed := getattr(bits.seed_seq, "entropy", None), int) and seed in DRAWN_SEEDS


def _pickled(value: Any) -> Any:
    """As pickle would take it, where it can."""
    with suppress(Exception):  # a lock or an open file has no state to take
        reduced = copyreg.dispatch_table.get(type(value), lambda each: each.__reduce_ex__(4))(value)
        if isinstance(reduced, str):  # a global, such as a function under `functools.cache`
            return reduced, getattr(value, "__wrapped__", None)
        return [list(part) if isinstance(part, Iterator) else part for part in reduced[1:]]
    return getattr(value, "__dict__", None)
