"""The parameters of a function or class, which are a component's keys."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any


def parameters(target: Callable[..., Any]) -> Mapping[str, inspect.Parameter]:
    try:
        return inspect.signature(target, eval_str=True).parameters
    except NameError:  # an annotation names what is imported only for type checkers
        return inspect.signature(target).parameters
