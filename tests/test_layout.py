"""The shape of the source tree."""

from collections import Counter
from graphlib import TopologicalSorter

import grimp

PACKAGES = ("search", "heuristics", "train", "experiments")


def test_no_module_imports_itself_through_others_and_no_folder_is_crowded():
    graph = grimp.build_graph(*PACKAGES, exclude_type_checking_imports=True, cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert set(TopologicalSorter(imports).static_order()) == graph.modules  # a circle raises CycleError
    is_package = graph.find_children
    files = Counter(name if is_package(name) else name.rpartition(".")[0] for name in graph.modules)
    assert [folder for folder, count in files.items() if count > 15] == []
