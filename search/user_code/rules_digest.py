"""The digest of a domain's rules. Stored models know their domain by it, so it must stay as it is."""

import hashlib
from collections.abc import Iterator
from contextlib import suppress
from enum import Enum
from operator import attrgetter
from types import CodeType
from typing import Any

import numpy as np

from search.compiler.frozen import frozen_values
from search.domain import Domain
from search.errors import InputError
from search.jit import Hook
from search.user_code.errors import is_library, is_users
from search.user_code.source import source_of

_RULES = ("action_count", "cost", "apply", "is_goal", "bound", "derive", "inverse")


def defined_by(wrapper: Hook, *parts: Any) -> Hook:
    """In digests, `parts` stand for a hook of ours that wraps them, so that a release may rewrite it."""
    vars(wrapper)["definition"] = parts
    return wrapper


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
        if isinstance(value, CodeType) and is_users(value.co_filename) and (source := source_of(value)):
            yield source
        elif isinstance(value, CodeType) and is_library(value.co_filename):
            yield value.co_name
        elif isinstance(value, CodeType):  # typed at a prompt, or its file has changed since
            yield value.co_code, value.co_names, list(_described(value.co_consts))
        elif isinstance(value, np.ndarray | np.generic):
            yield str(value.dtype), value.shape, hashlib.sha256(value.tobytes()).hexdigest()
        elif isinstance(value, tuple):
            yield len(value), getattr(value, "_fields", None)
        elif isinstance(value, int | float | complex | str | bytes | Enum | np.dtype):
            yield repr(value)
