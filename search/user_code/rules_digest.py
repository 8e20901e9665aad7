"""Digests of a user's Python code that comments, docstrings and layout do not change."""

import ast
import hashlib
import linecache
from collections.abc import Iterator
from contextlib import suppress
from enum import Enum
from operator import attrgetter
from pathlib import Path
from types import CodeType
from typing import Any

import numpy as np

from search.domain import Domain
from search.errors import InputError
from search.jit import Hook, frozen_values
from search.user_code.errors import is_users

_RULES = ("action_count", "cost", "apply", "is_goal", "bound", "derive", "inverse")
_DEFINITIONS = (ast.Module, ast.ClassDef, ast.FunctionDef)


def defined_by(wrapper: Hook, *parts: Any) -> Hook:
    """In digests, `parts` stand for a hook of ours that wraps them, so that a release may rewrite it."""
    vars(wrapper)["definition"] = parts
    return wrapper


def code_text(file: str) -> str:
    return ast.unparse(_tree(file))


def rules_digest(domain: Domain) -> str:
    """Of all that a trained model depends on: the hooks with what they call and read, the data, the goals."""
    parts = [
        domain.values,
        domain.implied_value,
        domain.goals,
        domain.data,
        *attrgetter(*_RULES)(domain.rules),
    ]
    described = [item for part in parts for item in _described(getattr(part, "definition", part))]
    return hashlib.sha256(repr(described).encode()).hexdigest()[:16]


def backward_digest(domain: Domain) -> str | None:
    with suppress(InputError):
        return rules_digest(domain.backward())
    return None


def _described(root: Any) -> Iterator[Any]:
    """Source stands for bytecode, which differs between versions of Python."""
    for value in frozen_values(root, set()):
        if isinstance(value, CodeType) and is_users(value.co_filename):
            nodes = ast.walk(_tree(value.co_filename))
            yield [ast.unparse(node) for node in nodes if _first_line(node) == value.co_firstlineno]
        elif isinstance(value, CodeType) and Path(value.co_filename).is_file():
            yield value.co_name  # a library's
        elif isinstance(value, CodeType):  # typed at a prompt or in a notebook
            yield value.co_code, value.co_names, list(_described(value.co_consts))
        elif isinstance(value, np.ndarray | np.generic):
            yield str(value.dtype), value.shape, hashlib.sha256(value.tobytes()).hexdigest()
        elif isinstance(value, tuple):
            yield len(value), getattr(value, "_fields", None)
        elif isinstance(value, int | float | complex | str | bytes | Enum | np.dtype):
            yield repr(value)


def _first_line(node: ast.AST) -> int | None:
    if isinstance(node, ast.FunctionDef):
        return min([node.lineno, *(decorator.lineno for decorator in node.decorator_list)])
    return node.lineno if isinstance(node, ast.Lambda) else None


def _tree(file: str) -> ast.Module:
    tree = ast.parse("".join(linecache.getlines(file)), file)
    for node in ast.walk(tree):
        if isinstance(node, _DEFINITIONS) and ast.get_docstring(node) is not None:
            del node.body[0]
    return tree
