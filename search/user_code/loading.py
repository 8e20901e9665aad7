"""Running the Python that a user names by a file or a `_target_`: afresh for each job, as it is on disk.

Python runs a module once in a process. The globals that one job set, or a module of the same name from
another folder, would then reach the next job. So the user's modules are put away while a job loads its own.
"""

import linecache
import pkgutil
import secrets
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from importlib import invalidate_caches
from importlib.machinery import EXTENSION_SUFFIXES, ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any
from unittest.mock import patch

from search.errors import InputError
from search.user_code.errors import is_library, raised, user_errors
from search.user_code.reads import note_read
from search.user_code.source import effects_of

DRAWN_SEEDS: set[int] = set()  # that numpy chose for the generators which a module made without one
_current: ContextVar["_Imports | None"] = ContextVar("imports", default=None)


@contextmanager
def fresh_imports(folders: Sequence[Path] = ()) -> Iterator[None]:
    """Around a job. Its modules may lie in `folders`, where they cannot hide an installed one."""
    token = _current.set(imports := _Imports(folders))
    try:
        yield
    finally:
        _current.reset(token)
        imports.end()


def load_function(file: Path, name: str) -> Callable[..., Any]:
    """The file may import the modules beside it."""
    try:
        file.read_text("utf-8-sig")
    except OSError as error:
        raise InputError(f"{file} is not a Python file: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{file} is not UTF-8 text; save it as UTF-8") from error
    with _imports() as imports, imports.explained():
        module = imports.run(file.resolve())
    if not callable(function := getattr(module, name, None)):
        raise InputError(f"{file} has no function {name}")
    return function


def load_target(name: str) -> Callable[..., Any]:
    """What a dotted name such as `losses.asymmetric` stands for."""
    top = name.partition(".")[0]
    with _imports() as imports, imports.explained():
        if top != "__main__" and (top not in sys.modules or _is_users(sys.modules[top])):
            imports.begin()
        try:
            target = pkgutil.resolve_name(name)
        except (ImportError, AttributeError, ValueError) as error:
            if any(not is_library(place) for place in _places(error)):
                raise
            raise InputError(f"cannot import the _target_ {name}: {imports.hidden(top) or error}") from error
    if not callable(target):
        raise InputError(f"the _target_ {name} is neither a function nor a class")
    return target


class _FromSource(SourceFileLoader):
    def get_code(self, fullname: str) -> CodeType:
        """Python's bytecode cache would miss an edit made within a second of the last."""
        note_read(self.path, importing=True)
        linecache.cache.pop(self.path, None)
        return compile(self.get_data(self.path), self.path, "exec", dont_inherit=True)

    def exec_module(self, module: ModuleType) -> None:
        """Notes what a fingerprint could not tell from the module's values."""
        with patch("numpy.random.bit_generator.randbits", _drawn_seed):
            super().exec_module(module)
        if effects := effects_of(self.get_data(self.path)):
            vars(module)["__effects__"] = effects


def _drawn_seed(bits: int) -> int:
    DRAWN_SEEDS.add(seed := secrets.randbits(bits))
    return seed


class _Imports:
    """A finder for `sys.meta_path`, from the moment when a job first names code of the user's."""

    def __init__(self, folders: Sequence[Path]) -> None:
        self._folders = [str(folder.resolve()) for folder in folders]
        self._files: dict[Path, ModuleType] = {}
        self._put_away: dict[str, ModuleType] | None = None

    def begin(self) -> None:
        if self._put_away is None:
            self._put_away = _take_users_modules()
            invalidate_caches()
            sys.meta_path.insert(sys.meta_path.index(PathFinder), self)

    def end(self) -> None:
        if self._put_away is not None:
            sys.meta_path.remove(self)
            _take_users_modules()
            sys.modules.update(self._put_away)

    def run(self, path: Path) -> ModuleType:
        if path not in self._files:
            self.begin()
            self._folders.insert(0, folder := str(path.parent))
            for name, module in _take_users_modules().items():  # but those that this folder has its own of
                beside = PathFinder.find_spec(name.partition(".")[0], [folder])
                if beside is None or _place(module).startswith(folder):
                    sys.modules[name] = module
            name = f"hstar_user_{path.stem}"  # numba's cache finds named tuples by their module
            spec = spec_from_file_location(name, path, loader=(loader := _FromSource(name, str(path))))
            assert spec is not None
            sys.modules[name] = module = module_from_spec(spec)
            loader.exec_module(module)
            self._files[path] = module
        return self._files[path]

    def find_spec(self, name: str, path: Sequence[str] | None, target: Any = None) -> ModuleSpec | None:
        if path is not None and any(map(is_library, path)):
            return None
        spec = PathFinder.find_spec(name, path)
        if path is None and not (spec and spec.origin and is_library(spec.origin)):
            spec = PathFinder.find_spec(name, [*self._folders, *sys.path])
        if spec and spec.origin and spec.origin.endswith(".py") and not is_library(spec.origin):
            spec.loader = _FromSource(name, spec.origin)
        return spec

    def hidden(self, name: str) -> str:
        """Why a module of the user's with that name cannot be imported, if there is one."""
        theirs, loaded = PathFinder.find_spec(name, [*self._folders, *sys.path]), sys.modules.get(name)
        if not (theirs and theirs.origin and loaded) or theirs.origin == _place(loaded):
            return ""
        return f"{theirs.origin} is hidden by {_place(loaded)}, which has the same name. Rename your file"

    @contextmanager
    def explained(self) -> Iterator[None]:
        with user_errors(True):
            try:
                yield
            except (ImportError, AttributeError) as error:
                name = error.name if isinstance(error, ImportError) else getattr(error.obj, "__name__", "")
                if cause := self.hidden(str(name).partition(".")[0]):
                    raise InputError(f"{cause}. {raised(error) or error}") from error
                raise


@contextmanager
def _imports() -> Iterator[_Imports]:
    """Those of the job, or outside one, of this call alone."""
    if imports := _current.get():
        yield imports
    else:
        with fresh_imports(), _imports() as imports:
            yield imports


def _take_users_modules() -> dict[str, ModuleType]:
    """A package with compiled parts stays, since it cannot be loaded twice."""
    found = {name: module for name, module in list(sys.modules.items()) if _is_users(module)}
    compiled = (name for name, module in found.items() if _place(module).endswith(tuple(EXTENSION_SUFFIXES)))
    staying = {"__main__", "__mp_main__", *(name.partition(".")[0] for name in compiled)}
    return {name: sys.modules.pop(name) for name in found if name.partition(".")[0] not in staying}


def _is_users(module: Any) -> bool:
    return isinstance(module, ModuleType) and not is_library(_place(module))


def _place(module: ModuleType) -> str:
    """Its file, or the folder of a package that has none."""
    spec = vars(module).get("__spec__")
    if spec and spec.has_location:
        return spec.origin
    folders = spec and spec.submodule_search_locations
    return next(iter(getattr(folders, "_path", folders) or ()), "<frozen>")  # a namespace would search again


def _places(error: BaseException) -> Iterator[str]:
    """The files that it passed through."""
    step = error.__traceback__
    while step:
        yield step.tb_frame.f_code.co_filename
        step = step.tb_next
