"""The contract of a component: a function or class with keyword options.

A domain, heuristic, search, network, sampler, target, loss and optimiser are all one. Its `settings` are its
part in the identity of a run.
"""

import inspect
import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, get_args

from search.errors import InputError
from search.support.files import content_digest
from search.support.signatures import parameters
from search.user_code.fingerprint import HSTAR, fingerprint

# The annotation `Annotated[..., NOT_A_SETTING]` marks an option that changes no result.
NOT_A_SETTING = "not a setting"
_DEPENDENCIES = ("torch", "numpy", "numba")


@dataclass(frozen=True)
class Component:
    name: str
    target: Callable[..., Any]
    options: dict[str, Any] = field(default_factory=dict)  # defaults too; some may be components
    built_in: bool = False  # hstar's own option of that name, with its own target
    note: str = ""  # what its preset wants the user to know
    origin: str = ""  # the `_target_` that named it, unless it was given as an object

    def takes(self, parameter: str) -> bool:
        return parameter in parameters(self.target)

    def bind(self, **supplied: Any) -> Callable[..., Any]:
        """The target with its options, and what it takes of `supplied`. Components among them are built."""
        options = self.mapped(lambda part: part.bind(**supplied)(), Component).options
        return partial(self.target, **options, **{k: value for k, value in supplied.items() if self.takes(k)})

    def mapped(self, change: Callable[[Any], Any], kind: type) -> "Component":
        """With each value of that `kind` among its options changed."""
        return replace(
            self, options=map_leaves(self.options, lambda x: change(x) if isinstance(x, kind) else x)
        )

    def pinned(self, domain: Any) -> "Component":
        """With each option that is left open, and whose annotation has a function of the domain for that."""
        options = self.mapped(lambda part: part.pinned(domain), Component).options
        for key, parameter in parameters(self.target).items():
            for default in getattr(parameter.annotation, "__metadata__", ()):
                if callable(default) and key in options and options[key] is None:
                    options[key] = default(domain)
        return replace(self, options=options)

    def walk(self) -> Iterator["Component"]:
        """Itself, and the components inside it."""
        parts: list[Component] = []
        self.mapped(parts.append, Component)
        yield self
        yield from (inner for part in parts for inner in part.walk())

    @property
    def paths(self) -> list[Path]:
        """The files and folders that it and its parts are given."""
        found: list[Path] = []
        for part in self.walk():
            part.mapped(found.append, Path)
        return found

    @property
    def is_users(self) -> bool:
        return self._package not in (*HSTAR, *_DEPENDENCIES)

    @cached_property
    def settings(self) -> dict[str, Any]:
        """JSON that changes when the result would. Files and the user's code stand as digests."""
        settings = {"name": self.name, **map_leaves(self._deciding, _setting)}
        if self.is_users:
            return settings | {"_code_": fingerprint(self.target, package=self._package)}
        if self.built_in or (self._package in HSTAR and self.target.__name__ == self.name):
            return settings
        return settings | {"_target_": f"{self._package}.{self.target.__qualname__}"}

    @property
    def label(self) -> str:
        """The name, and the options that differ from the target's defaults."""
        return " ".join([self.name, *self.label_pieces.values()])

    @property
    def label_pieces(self) -> dict[str, str]:
        defaults = {key: _text(parameter.default) for key, parameter in parameters(self.target).items()}
        texts = {key: _text(value) for key, value in self._deciding.items()}
        return {key: f"{key}={text}" for key, text in texts.items() if text != defaults.get(key)}

    @property
    def _package(self) -> str:
        """Empty for an object that can be called, which may hold anything, and for what `exec` defined."""
        is_definition = inspect.isfunction(self.target) or inspect.isclass(self.target)
        module = self.target.__module__ if is_definition else None
        return module.partition(".")[0] if module and module != "builtins" else ""

    @property
    def _deciding(self) -> dict[str, Any]:
        marked = {k for k, p in parameters(self.target).items() if NOT_A_SETTING in get_args(p.annotation)}
        return {key: value for key, value in self.options.items() if key not in marked}


def map_leaves(value: Any, function: Callable[[Any], Any]) -> Any:
    """The same dicts, lists and tuples, with `function` of everything else."""
    if type(value) is dict:
        return {key: map_leaves(item, function) for key, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)(map_leaves(item, function) for item in value)
    return function(value)


def _setting(value: Any) -> Any:
    if isinstance(value, Component):
        return value.settings
    if isinstance(value, Path):
        if not value.exists():
            raise InputError(f"{value} does not exist")
        return content_digest(value)
    return value if isinstance(value, str | int | float | None) else {"_code_": fingerprint(value)}


def _text(value: Any) -> str:
    if isinstance(value, list | tuple):
        return f"[{','.join(map(_text, value))}]"
    if isinstance(value, Component):
        return value.label if value.label == value.name else f"({value.label})"
    if isinstance(value, int | float | dict | None):
        return json.dumps(value, default=_text).removesuffix(".0")
    return str(value) if isinstance(value, str | Path) else getattr(value, "__name__", type(value).__name__)
