"""The command line, the Python API, the stages, and the files that they read and write."""

import sys
from importlib.machinery import PathFinder
from importlib.util import module_from_spec
from pathlib import Path

CONF = Path(__file__).parents[1] / "conf"


def _import_by_place(name: str) -> None:
    """A script's own folder comes first on Python's path, and may well hold a `train.py`, or be one."""
    ours, first = PathFinder.find_spec(name, [str(CONF.parent)]), PathFinder.find_spec(name)
    assert ours and ours.loader
    if name in sys.modules:
        if (theirs := getattr(sys.modules[name], "__file__", None)) != ours.origin:
            raise ImportError(f"{theirs or name} hides hstar's package of the same name. Rename it")
        return
    sys.modules[name] = package = module_from_spec(ours)
    ours.loader.exec_module(package)

    def missing(attribute: str) -> None:
        if attribute.startswith("__") or PathFinder.find_spec(attribute, package.__path__):
            raise AttributeError(attribute)
        raise ImportError(f"{first and first.origin} is hidden by hstar's package {name}. Rename your file")

    if first and first.origin and first.origin != ours.origin:
        vars(package)["__getattr__"] = missing


for _name in ("search", "heuristics", "train"):
    _import_by_place(_name)
