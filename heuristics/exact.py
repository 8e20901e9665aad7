"""The true cost to go of every state: as a table, as counts of states by distance, and as a heuristic."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np

from heuristics.tables import TableSource, checked_spec, claim_memory, fits, in_memory, reachable_table
from search.checking.table_checks import checked_distance_table, lookup_rank, refusing, require_numbered
from search.distances.breadth_first import ranking_data, ranks, sweep, unranks
from search.distances.dijkstra import backward_distances, node_bytes, states_of
from search.distances.layers import unreached
from search.domain import Array, Domain, Ranking
from search.errors import InputError
from search.heuristic import Estimator, Heuristic
from search.jit import Hook, hook
from search.rounding import require_exact
from search.support.progress import Progress, silent

Layers = list[tuple[float, int]]  # (distance, states) in rising order; whole distances are ints
_ADVICE = "give a depth limit to count the layers near the goal"


@dataclass(frozen=True)
class DistanceTable:
    domain: Domain
    ranking: Ranking
    distances: Array  # by rank: unsigned integers, or float64
    build_seconds: float
    index_bytes: int = 0  # of a ranking that was found with them

    def layers(self) -> Layers:
        return count_layers(self.distances)

    def batches(self, size: int = 2**18) -> Iterator[tuple[Array, Array]]:
        """Every solvable state once: (count, cells) states with their (count,) float64 distances."""
        for first in range(0, len(self.distances), size):
            part = self.distances[first : first + size]
            if len(places := np.flatnonzero(part != unreached(part))):
                require_exact(part[places].max())
                yield unranks(self.domain, self.ranking, first + places), part[places].astype(np.float64)


def distance_table(
    domain: Domain,
    *,
    source: TableSource = in_memory,
    threads: int = 1,
    progress: Progress = silent,
    advice: str = _ADVICE,
) -> DistanceTable:
    """`advice` ends the message that refuses a table too large."""
    try:
        ranking = domain.ranking()
    except InputError as error:
        if (fewest := domain.fewest_states) is None:
            raise InputError(f"{error}; {advice}") from None
        return _unranked_table(domain, fewest, source, threads, progress, advice)

    def build() -> Array:
        if _sweeps(domain):
            _claim(domain, ranking, 1, advice, progress)
            return _swept(domain, ranking, np.inf, threads, progress)
        _claim(domain, ranking, 80, advice, progress)  # the entry, a node, its slots and a place in the heap
        table, nodes = np.full(ranking.size, np.inf), backward_distances(domain, progress=progress)
        states = states_of(domain, nodes)
        if domain.is_users:
            with refusing(domain, "ranking"):
                require_numbered(domain, ranking, states)
        table[ranks(domain, ranking, states)] = nodes["distance"]
        return table

    spec = {"table": "exact", "domain": domain.identity, **checked_spec(domain)}
    return DistanceTable(domain, ranking, *source(spec, build))


def _unranked_table(
    domain: Domain, fewest: int, source: TableSource, threads: int, progress: Progress, advice: str
) -> DistanceTable:
    if fewest > 1:
        what = f"a table of the {fewest:,} or more states of {domain.name}"
        claim_memory(what, 2 * node_bytes(domain) * fewest, advice, silent)
    try:
        spec = {"table": "exact", "domain": domain.identity}
        table, seconds = reachable_table(domain, spec, source, threads, progress)
    except InputError as error:
        raise InputError(f"{error}; {advice}") from None
    return DistanceTable(domain, table.ranking(domain.rules), table.distances, seconds, table.index.nbytes)


def has_at_most(domain: Domain, states: int) -> bool:
    """Whether its table of distances is known to be that small. Without a ranking, the states are counted."""
    try:
        return domain.ranking().size <= states
    except InputError:
        if domain.fewest_states is None or domain.fewest_states > states:
            return False
    return len(backward_distances(domain, most=states)) <= states


def exact(
    domain: Domain, *, source: TableSource = in_memory, threads: int = 1, progress: Progress = silent
) -> Heuristic:
    """The perfect heuristic. It is infinite for unsolvable states."""
    if formula := domain.exact_formula():
        return formula
    advice = "choose another heuristic"
    table = distance_table(domain, source=source, threads=threads, progress=progress, advice=advice)
    distances = np.asarray(table.distances)
    return Heuristic(
        "exact",
        domain,
        _estimator(lookup_rank(domain, table.ranking)),
        (ranking_data(domain, table.ranking), distances, unreached(distances)),
        admissible=True,
        consistent=True,
        nbytes=distances.nbytes + table.index_bytes,
        build_seconds=table.build_seconds,
    )


def layer_counts(
    domain: Domain,
    depth: float | None = None,
    *,
    source: TableSource = in_memory,
    threads: int = 1,
    progress: Progress = silent,
) -> Layers:
    """How many states lie at each distance from the goal, up to `depth` if given."""
    if depth is None and (most := domain.most_states) is not None:
        claim_memory(f"a count of up to {most:,} states", node_bytes(domain) * most, _ADVICE, progress)
        depth = np.inf
    if depth is None:
        return distance_table(domain, source=source, threads=threads, progress=progress).layers()
    if not depth >= 0:
        raise InputError(f"a depth limit is at least 0, not {depth}")
    if ranking := _ranking_for_depth(domain, depth):
        _claim(domain, ranking, 1, _ADVICE, progress)
        return count_layers(_swept(domain, ranking, depth, threads, progress))
    return count_layers(backward_distances(domain, depth, progress)["distance"])


def count_layers(distances: Array) -> Layers:
    counts: Counter[float] = Counter()
    for first in range(0, len(distances), 2**18):  # counting widens its input eightfold
        part = distances[first : first + 2**18]
        if part.itemsize <= 2:
            counts.update(dict(enumerate(np.bincount(part).tolist())))
        else:
            values, sizes = np.unique(part, return_counts=True)
            counts.update(dict(zip(values.tolist(), sizes.tolist(), strict=True)))
    del counts[unreached(distances)]
    require_exact(max(counts, default=0))
    return [(int(d) if d == int(d) else d, states) for d, states in sorted(counts.items()) if states]


def _swept(domain: Domain, ranking: Ranking, depth: float, threads: int, progress: Progress) -> Array:
    build = partial(sweep, domain, depth=depth, threads=threads, progress=progress)
    if not domain.is_users:
        return build(ranking)
    with refusing(domain, "ranking"):
        return checked_distance_table(domain, ranking, build)


def _sweeps(domain: Domain) -> bool:
    """A sweep gives each state room for the most moves of any. In a graph, that may be very many."""
    return domain.unit_costs and domain.rules.undoing is not None


def _ranking_for_depth(domain: Domain, depth: float) -> Ranking | None:
    """The ranking, if a whole table may be smaller than the nodes within `depth`, at 32 bytes each."""
    try:
        ranking = domain.ranking()
    except InputError:
        return None
    worthwhile = _sweeps(domain) and 32 * domain.branching ** int(min(depth, 64)) >= ranking.size
    return ranking if worthwhile and fits(ranking.size) else None


def _claim(domain: Domain, ranking: Ranking, bytes_each: int, advice: str, progress: Progress) -> None:
    states = f"{ranking.formula} = {ranking.size:,}" if ranking.formula else f"{ranking.size:,}"
    claim_memory(
        f"a table of the {states} states of {domain.name}", bytes_each * ranking.size, advice, progress
    )


@cache
def _estimator(rank: Hook) -> Estimator:
    @hook
    def estimate(data: Any, row: Array, memo: Array) -> float:
        index, distances, missing = data
        number = rank(index, row)
        return np.inf if number < 0 or distances[number] == missing else float(distances[number])

    return Estimator(estimate, integral=False)
