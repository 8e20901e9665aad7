"""Checking config values against the signature that receives them."""

import dataclasses
import difflib
import inspect
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, TypeVar, Union, get_args, get_origin

from search.errors import InputError
from search.support.signatures import parameters

T = TypeVar("T")
_KINDS = {int: "a whole number", float: "a number", bool: "true or false", str: "text", Path: "a path"}
_KINDS |= {NoneType: "null", dict: "a group of keys"}


def unknown(what: str, name: str, known: Collection[str]) -> InputError:
    by_last_part = {key.rpartition(".")[2]: key for key in known}
    close = difflib.get_close_matches(name.rpartition(".")[2], by_last_part, n=1)
    hint = f"; did you mean {by_last_part[close[0]]}?" if close else "."
    return InputError(f"unknown {what} {name!r}{hint} Known: {', '.join(sorted(known)) or 'none'}")


def construct(target: Callable[..., T], values: Mapping[str, Any], prefix: str = "") -> T:
    """`target(**values)`, with every key and type checked. `prefix` leads the keys in messages."""
    known = parameters(target)
    for key in values.keys() - known.keys():
        raise unknown("key", prefix + key, [prefix + name for name in known])
    for key, parameter in known.items():
        if key not in values and parameter.default is parameter.empty:
            raise InputError(f"{prefix}{key} is missing")
    return target(**{k: convert(prefix + k, value, known[k].annotation) for k, value in values.items()})


def convert(key: str, value: Any, annotation: Any) -> Any:
    """`value` as the first alternative of `annotation` that it fits."""
    if get_origin(annotation) is Annotated:
        annotation = get_args(annotation)[0]
    kinds = get_args(annotation) if get_origin(annotation) in (Union, UnionType) else (annotation,)
    for kind in kinds:
        with suppress(TypeError):
            return _as(key, value, kind)
    raise InputError(f"{key} must be {' or '.join(map(_describe, kinds))}, not {value!r}")


def _as(key: str, value: Any, kind: Any) -> Any:
    """Raises TypeError if the value does not fit."""
    number = type(value) in (int, float)
    origin = get_origin(kind) or kind
    if origin in (Any, inspect.Parameter.empty) or (origin in _KINDS and origin is type(value)):
        return value
    if origin is Literal:
        if value in get_args(kind):
            return value
    elif number and (origin in (float, str) or (origin is int and value % 1 == 0)):  # 1e6 is whole
        return origin(value)
    elif origin is Path and isinstance(value, str) and value:
        return Path(value).expanduser()
    elif dataclasses.is_dataclass(origin) and isinstance(value, dict):
        return construct(kind, value, f"{key}.")
    elif origin not in _KINDS and get_args(kind) and isinstance(value, list):
        items = [convert(f"an item of {key}", item, get_args(kind)[0]) for item in value]
        return tuple(items) if origin is tuple else items
    elif isinstance(kind, str) or (origin not in (int, float) and isinstance(value, origin)):
        return value  # an annotation that cannot be evaluated; or an object, from `Lab`
    raise TypeError


def _describe(kind: Any) -> str:
    if get_origin(kind) is Literal:
        return " or ".join(map(str, get_args(kind)))
    return _KINDS[dict] if dataclasses.is_dataclass(kind) else _KINDS.get(get_origin(kind) or kind, "a list")
