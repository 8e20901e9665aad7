"""The command line, the Python API, the stages, and the files that they read and write."""

import sys
from functools import partial
from importlib.machinery import PathFinder
from pathlib import Path

CONF = Path(__file__).parents[1] / "conf"


def _hidden(file: str, name: str, attribute: str) -> None:
    if attribute.startswith("__") or PathFinder.find_spec(attribute, [str(CONF.parent / name)]):
        raise AttributeError(attribute)
    raise ImportError(f"{file} is hidden by hstar's package {name}. Rename your file")


# A script's own folder comes first on Python's path, and may well hold a `train.py`, or be one.
sys.path.insert(0, str(CONF.parent))
_packages = {name: vars(__import__(name)) for name in ("search", "heuristics", "train")}
del sys.path[0]
for _name, _package in _packages.items():
    if (_file := _package.get("__file__")) != str(CONF.parent / _name / "__init__.py"):
        raise ImportError(f"{_file or _name} hides hstar's package of the same name. Rename it")
    if (_first := PathFinder.find_spec(_name)) and _first.origin not in (None, _file):
        _package["__getattr__"] = partial(_hidden, str(_first.origin), _name)
