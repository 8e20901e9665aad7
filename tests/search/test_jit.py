"""The disk cache: it hits in a second process, and never runs stale code."""

import errno
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from heuristics.formulas import manhattan
from search import jit
from search.algorithms.best_first import astar
from search.algorithms.ida_star import ida_star
from search.compiler.kernel_cache import KernelCache
from search.domains.tiles import Tiles

FILES = {
    "numba_helper.py": """
from search.jit import hook
SCALE = 10
@hook
def scaled(x):
    return SCALE * x + 0
""",
    "ladder.py": """
from numba_helper import scaled
from search.domain import Rules
from search.jit import hook
@hook
def bound(data, row):
    return scaled(row[0]) + 1
@hook
def other(data, row):
    return False
class Ladder:
    data = ()
    rules = Rules(1, 8, other, other, other, is_goal=other, bound=bound)
""",
    "main.py": """
import numpy as np
from ladder import Ladder
from search.expansion import _inspect, inspect
value = inspect(Ladder, np.full((1, 8), 2, np.uint8))[1][0]
(compiled,) = _inspect(Ladder.rules)._compiled.values()
print(int(value), "hit" if compiled.stats.cache_hits else "compiled")
""",
}


def test_the_cache_hits_until_a_hook_a_helper_or_a_constant_changes(tmp_path):
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    environment = os.environ | {
        "PYTHONPATH": str(Path(jit.__file__).parents[1]),
        "NUMBA_CACHE_DIR": str(tmp_path / "cache"),
        "PYTHONDONTWRITEBYTECODE": "1",  # Python's own cache misses an edit within the same second
    }

    def run_after_edit(name="main.py", old="", new=""):
        (tmp_path / name).write_text((tmp_path / name).read_text().replace(old, new))
        return subprocess.check_output([sys.executable, tmp_path / "main.py"], env=environment, text=True)

    assert run_after_edit() == "21 compiled\n"
    assert run_after_edit() == "21 hit\n"
    assert run_after_edit("ladder.py", "+ 1", "+ 2") == "22 compiled\n"
    assert run_after_edit("numba_helper.py", "+ 0", "+ 5") == "27 compiled\n"
    assert run_after_edit("numba_helper.py", "= 10", "= 20") == "47 compiled\n"
    for file in (tmp_path / "cache").rglob("*.nbc"):
        os.truncate(file, file.stat().st_size // 2)
    assert run_after_edit() == "47 compiled\n"
    assert run_after_edit() == "47 hit\n"


@pytest.mark.parametrize(
    "step", ["numba.core.caching._CacheLocator.ensure_cache_path", "search.compiler.kernel_cache.write_bytes"]
)
def test_a_kernel_runs_where_nothing_can_be_written(step, monkeypatch, tmp_path):
    def refuse(*arguments):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(step, refuse)
    assert jit.Kernel(lambda x: x + 1)(1) == 2


def test_a_kernel_takes_arrays_of_every_layout():
    corner, table = jit.Kernel(lambda array: array[1, 0]), np.arange(16).reshape(4, 4)
    assert [corner(table), corner(table.T), corner(table[::2, ::2])] == [4, 1, 8]


def test_closures_that_differ_only_in_a_constant_get_their_own_code():
    def adder(table):
        return jit.Kernel(lambda x: x + table[1])

    assert [adder(np.array([0, n]))(1) for n in (1, 2, 1)] == [2, 3, 2]


@pytest.mark.parametrize(("search", "name"), [(astar, "best_first"), (ida_star, "depth_first")])
def test_a_kernel_counts_no_references_and_calls_no_hook(search, name, monkeypatch):
    calls, specialise = {}, jit.Kernel.specialise

    def spy(kernel, *arguments):
        calls[kernel._function.__name__] = kernel._function, arguments
        return specialise(kernel, *arguments)

    monkeypatch.setattr(jit.Kernel, "specialise", spy)
    puzzle = Tiles(3, 3)
    search(puzzle, manhattan(puzzle), puzzle.parse("1 2 3 4 5 6 7 0 8"))
    monkeypatch.setattr(KernelCache, "load_overload", lambda *_: None)  # cached code cannot be read
    function, arguments = calls[name]
    compiled = jit.Kernel(function).dispatcher(*arguments)
    body = compiled.inspect_llvm(compiled.signatures[0]).split("\ndefine ")[1].split("\n}\n")[0]
    assert name in body.partition("\n")[0]
    assert [line for line in body.splitlines() if " call " in line and "@llvm." not in line] == []
