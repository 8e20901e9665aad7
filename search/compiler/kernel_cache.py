"""A kernel's machine code on disk: one file, with a checksum.

Numba's own files have none, so a damaged one is run, and a full disk ends the program. Here either costs only
the time to compile again.
"""

import hashlib
import pickle
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache, NullCache
from numba.core.serialize import dumps

from search.support.files import write_bytes

_SEAL_BYTES = 32


def cache_for(function: Any) -> Any:
    """The function's `__qualname__` must identify its code and its argument types."""
    try:
        return KernelCache(function)
    except RuntimeError:  # numba found no folder to write in
        return NullCache()


class KernelCache(FunctionCache):
    def _load_overload(self, signature: Any, context: Any) -> Any:
        try:
            content = self._file(context.codegen()).read_bytes()
        except OSError:
            return None
        seal, code = content[:_SEAL_BYTES], content[_SEAL_BYTES:]
        with suppress(ImportError):  # of a user's module that it was compiled with
            return self._impl.rebuild(context, pickle.loads(code)) if seal == self._seal(code) else None

    def _save_overload(self, signature: Any, compiled: Any) -> None:
        if self._impl.check_cachable(compiled):
            code = dumps(self._impl.reduce(compiled))
            with suppress(OSError):
                write_bytes(self._file(compiled.codegen), self._seal(code) + code)

    def _file(self, codegen: Any) -> Path:
        """Machines that share a folder may differ in their processors."""
        machine = hashlib.sha256(repr(codegen.magic_tuple()).encode()).hexdigest()[:8]
        return Path(self._cache_path, f"{self._impl.filename_base}.{machine}.nbc")

    def _seal(self, code: bytes) -> bytes:
        origin = numba.__version__, self._impl.locator.get_source_stamp()
        return hashlib.sha256(repr(origin).encode() + code).digest()
