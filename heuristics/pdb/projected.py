"""Pattern databases from a domain's abstractions, which need no ranking and may have any costs.

The heuristic's data has for each table: the abstraction's, the ranking's, the distances, and the entry that
stands for none. A memo holds one projected row.
"""

from collections.abc import Sequence
from functools import cache, partial, reduce
from typing import Any

import numpy as np

from heuristics.pdb.partitions import Pattern
from heuristics.tables import AUXILIARY, TableSource, reachable_table
from search.abstraction import Abstraction
from search.checking.abstraction_checks import overpaid_move
from search.distances.layers import unreached
from search.domain import Array, Domain, Rules
from search.errors import InputError
from search.expansion import copy_hook
from search.heuristic import Estimator, Heuristic
from search.jit import Hook, hook
from search.support.progress import Progress


def projected_database(
    domain: Domain,
    patterns: Sequence[Pattern],
    additive: bool | None,
    source: TableSource,
    threads: int,
    progress: Progress,
) -> Heuristic:
    """The sum of the tables if that is sound and `additive` is not false, and otherwise their greatest."""
    seconds, summed = 0.0, False
    for trying in (True, False) if additive is not False and len(patterns) > 1 else (False,):
        spaces = [domain.abstraction(pattern, trying) for pattern in patterns]
        spec: dict[str, Any] = {
            "table": "check",
            "domain": domain.identity,
            "patterns": list(map(list, patterns)),
        }
        spec |= {"summed": trying, "required": trying and bool(additive), **AUXILIARY}
        verdict, checking = source(spec, partial(_verdict, domain, spaces, spec["required"], progress))
        seconds += checking
        if summed := trying and bool(verdict[0]):
            break
    data, ranks, nbytes = [], [], 0
    for space in spaces:
        spec = {"table": "pdb", **space.identity, "checked": True}
        table, building = reachable_table(space, spec, source, threads, progress)
        ranking = table.ranking(space.rules)
        data.append((space.data, ranking.data, table.distances, unreached(table.distances)))
        ranks.append(ranking.rank)
        seconds, nbytes = seconds + building, nbytes + table.distances.nbytes + table.index.nbytes
    is_whole = all(distances.dtype.kind == "u" and distances.itemsize <= 2 for _, _, distances, _ in data)
    estimator = _estimator(domain.rules, spaces[0].project, tuple(ranks), summed, is_whole)
    return Heuristic(
        "pdb",
        domain,
        estimator,
        tuple(data),
        admissible=True,
        consistent=True,
        nbytes=nbytes,
        build_seconds=seconds,
    )


def _verdict(domain: Domain, spaces: list[Abstraction], required: bool, progress: Progress) -> Array:
    """(1,) whether the tables may be added. It is kept like a table, since it takes as long as one."""
    progress(f"checking the patterns of {domain.name} against its moves")
    if (overpaid := overpaid_move(domain, spaces)) and required:
        raise InputError(
            f"a sum of these tables could overestimate: {overpaid}. Give the puzzle a `mover`, which charges "
            "each move to one item, or set additive=false"
        )
    return np.array([overpaid is None])


@cache
def _estimator(
    rules: Rules, project: Hook, ranks: tuple[Hook, ...], summed: bool, is_whole: bool
) -> Estimator:
    """As in `lookup`, an entry that was never reached marks a dead end only where moves have no inverses."""
    one_way = rules.inverse is None
    entries = (
        _entry(rules, project, rank, number, np.inf if one_way else 0) for number, rank in enumerate(ranks)
    )
    estimate = reduce(partial(_combined, summed), entries)
    return Estimator(estimate, memo_size=2 * rules.words, integral=is_whole and not one_way)


def _entry(rules: Rules, project: Hook, rank: Hook, number: int, missing: float) -> Hook:
    copy, kind = copy_hook(rules), rules.dtype

    @hook
    def estimate(data: Any, row: Array, memo: Array) -> Any:
        space, ranking, distances, none = data[number]
        image = memo.view(kind)
        copy(row, image)
        project(space, image)
        entry = rank(ranking, image)
        return missing if entry < 0 or distances[entry] == none else distances[entry] + 0

    return estimate


def _combined(summed: bool, first: Hook, second: Hook) -> Hook:
    @hook
    def estimate(data: Any, row: Array, memo: Array) -> Any:
        one, other = first(data, row, memo), second(data, row, memo)
        return one + other if summed else max(one, other)

    return estimate
