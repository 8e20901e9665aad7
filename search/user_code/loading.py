"""Running a Python file that the user named, such as a domain or a network."""

import linecache
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any
from unittest.mock import patch

from search.errors import InputError
from search.support.files import digest
from search.user_code.digests import code_text
from search.user_code.errors import is_users, user_errors


def load_function(file: Path, name: str) -> tuple[Callable[..., Any], str]:
    """The function, and a digest of the file's code and that of the modules beside it that it imports."""
    try:
        text = file.read_text("utf-8-sig")
    except OSError as error:
        raise InputError(f"{file} is not a Python file: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{file} is not UTF-8 text; save it as UTF-8") from error
    with user_errors(True):
        module, code = _imported(file.resolve(), text)
    if not callable(function := getattr(module, name, None)):
        raise InputError(f"{file} has no function {name}")
    return function, code


@cache
def _imported(path: Path, text: str) -> tuple[ModuleType, str]:
    """Python's bytecode cache is left out, as it misses an edit made within a second of the last."""
    linecache.clearcache()
    compiled = compile(text, path, "exec")
    code = [code_text(str(path))]
    module = ModuleType(f"hstar_user_{digest(code)}")  # numba's cache finds named tuples by their module
    module.__file__, sys.modules[module.__name__] = str(path), module
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))
    with patch.object(sys, "dont_write_bytecode", True):
        exec(compiled, vars(module))
    for name, other in sorted(sys.modules.items()):
        file, top = vars(other).get("__file__") or "", path.parent / name.partition(".")[0]
        if file.endswith(".py") and file.startswith((f"{top}.py", f"{top}/")) and is_users(file):
            code.append(code_text(file))
    return module, digest(code)
