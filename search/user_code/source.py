"""The source of a loaded function, without its comments, docstring and layout."""

import ast
import linecache
import warnings
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from types import CodeType

_DEFINITIONS = (ast.ClassDef, ast.FunctionDef, ast.AsyncFunctionDef)


def source_of(code: CodeType) -> list[str]:
    """The definitions that begin on its first line. None, if its file no longer compiles to this code."""
    linecache.checkcache(code.co_filename)
    loaded, by_line = _definitions("".join(linecache.getlines(code.co_filename)))
    return list(map(ast.unparse, by_line[code.co_firstlineno])) if code in loaded else []


def effects_of(text: bytes) -> list[str]:
    """A module's statements that change something outside it, such as `torch.manual_seed(0)`."""

    def is_effect(node: ast.stmt) -> bool:
        if isinstance(node, ast.Assign):
            return any(isinstance(target, ast.Attribute) for target in node.targets)
        return isinstance(node, ast.Expr) and isinstance(node.value, ast.Call)

    statements = map(ast.unparse, filter(is_effect, ast.parse(text).body))
    return [each for each in statements if not each.startswith(("print(", "sys.path."))]


@lru_cache(maxsize=64)
def _definitions(text: str) -> tuple[set[CodeType], dict[int, list[ast.AST]]]:
    by_line: dict[int, list[ast.AST]] = defaultdict(list)
    with suppress(SyntaxError, ValueError), warnings.catch_warnings(action="ignore"):
        tree = ast.parse(text)
        loaded = set(_nested(compile(tree, "", "exec", dont_inherit=True)))
        for node in ast.walk(tree):
            if isinstance(node, _DEFINITIONS) and ast.get_docstring(node) is not None:
                del node.body[0]
            if isinstance(node, ast.FunctionDef):
                by_line[min([node.lineno, *(each.lineno for each in node.decorator_list)])].append(node)
            elif isinstance(node, ast.Lambda):
                by_line[node.lineno].append(node)
        return loaded, by_line
    return set(), by_line


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)
