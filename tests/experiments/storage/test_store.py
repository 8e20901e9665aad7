import json
import subprocess
import sys

import numpy as np
import pytest

from experiments.storage.store import Store

BUILDER = """
import os, pathlib, sys, time
import numpy as np
from experiments.storage.store import Store

def build(folder):
    print("building", flush=True)
    np.save(folder / "table.npy", np.arange(3))
    os._exit(1) if sys.argv[2] == "die" else time.sleep(1)
    return 1.0

Store(pathlib.Path(sys.argv[1])).get_or_build({"n": 5}, build)
"""


def start(root, fate):
    return subprocess.Popen([sys.executable, "-c", BUILDER, root, fate], stdout=subprocess.PIPE, text=True)


def test_a_table_is_built_once_for_each_spec_and_mapped(tmp_path):
    first, seconds = Store(tmp_path).table({"n": 5, "a": 1}, lambda: np.arange(5))
    again, same_seconds = Store(tmp_path).table({"a": 1, "n": 5}, pytest.fail)
    other, _ = Store(tmp_path).table({"n": 2, "a": 1}, lambda: np.arange(2))
    assert first.tolist() == again.tolist() == [0, 1, 2, 3, 4]
    assert other.tolist() == [0, 1]
    assert seconds == same_seconds
    assert isinstance(again.base, np.memmap)
    assert not again.flags.writeable
    specs = [json.loads(path.read_text())["spec"]["n"] for path in tmp_path.rglob("manifest.json")]
    assert sorted(specs) == [2, 5]


@pytest.mark.parametrize("name", ["table.npy", "manifest.json"])
@pytest.mark.parametrize("damage", [lambda b: b[:-8], lambda b: b[:-2] + b"\7\7", None])
def test_a_damaged_entry_is_built_again(tmp_path, capsys, name, damage):
    Store(tmp_path).table({"n": 5}, lambda: np.arange(5))
    [path] = tmp_path.rglob(name)
    path.write_bytes(damage(path.read_bytes())) if damage else path.unlink()
    assert Store(tmp_path).table({"n": 5}, lambda: np.arange(5))[0].tolist() == [0, 1, 2, 3, 4]
    assert "damaged" in capsys.readouterr().err


def test_a_killed_build_leaves_nothing_that_is_trusted(tmp_path):
    assert start(tmp_path, "die").communicate()[0] == "building\n"
    assert len(Store(tmp_path).table({"n": 5}, lambda: np.arange(5))[0]) == 5
    assert len(list(tmp_path.rglob("table.npy"))) == 1


def test_two_processes_build_one_table_once(tmp_path):
    processes = [start(tmp_path, "live"), start(tmp_path, "live")]
    assert sorted(process.communicate()[0] for process in processes) == ["", "building\n"]
    assert [process.returncode for process in processes] == [0, 0]
    assert len(Store(tmp_path).table({"n": 5}, pytest.fail)[0]) == 3
