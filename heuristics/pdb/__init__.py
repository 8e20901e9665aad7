"""Pattern databases: exact distances in a problem that tells only some of its items apart.

A domain gets them through `pattern_ranking` or `abstraction`. Tile puzzles have additive ones of their own.
"""

from heuristics.pdb.additive.database import additive_database, reflects_unasked
from heuristics.pdb.lookup import table_lookup
from heuristics.pdb.partitions import Partition, patterns_of
from heuristics.pdb.projected import projected_database
from heuristics.pdb.table import PatternTable, fetch_tables
from heuristics.tables import TableSource, in_memory
from search.checking.table_checks import Nearest, lookup_rank, refusing
from search.domain import Domain
from search.domains.tiles import Tiles
from search.errors import InputError
from search.heuristic import Heuristic
from search.support.progress import Progress, silent


def pattern_database(
    domain: Domain,
    partition: Partition | None = None,
    *,
    additive: bool | None = None,
    reflect: bool | None = None,
    keep_blank: bool | None = None,
    compress: int = 1,
    source: TableSource = in_memory,
    threads: int = 1,
    progress: Progress = silent,
) -> Heuristic:
    """Admissible always, and consistent unless the blank is dropped or the tables are compressed.

    `additive` tables count only their own items' moves and are summed: by default, where that is sound. Of
    others the greatest is taken. `reflect` looks up the mirror image too: by default, for the
    built-in partitions of square boards but 4-4. `keep_blank` has an entry for each cell of the blank rather
    than the least of them: by default, where the tables then take at most 1 MB. `compress` keeps the least
    of so many entries.
    """
    if isinstance(domain, Tiles):
        if additive is not False:
            return additive_database(
                domain,
                partition,
                reflect=reflects_unasked(domain, partition) if reflect is None else reflect,
                keep_blank=keep_blank,
                compress=compress,
                source=source,
                threads=threads,
                progress=progress,
            )
        if reflect is None:
            reflect = reflects_unasked(domain, partition) and domain.mirror is not None
    domain.backward()  # whose lack is the first thing to say
    patterns = patterns_of(domain, partition, additive=False)
    _require_options(domain, bool(reflect), keep_blank, compress)
    if domain.projects:
        return projected_database(domain, patterns, additive, source, threads, progress)
    shared = domain.shared_move(patterns) if len(patterns) > 1 else None
    if additive and shared:
        raise InputError(f"{shared}, so set additive=false")
    tables = [PatternTable(domain, pattern + domain.in_every_pattern, compress) for pattern in patterns]
    arrays, seconds = fetch_tables(tables, source, threads, progress)
    ranks = [lookup_rank(domain, table.ranking) for table in tables]
    heuristic = Heuristic(
        "pdb",
        domain,
        table_lookup(domain, ranks, compress, bool(reflect), summed=additive is not False and not shared),
        (domain.data, arrays),
        admissible=True,
        consistent=compress == 1,
        nbytes=sum(array.nbytes for array in arrays),
        build_seconds=seconds,
    )
    if reflect and domain.is_users:
        with refusing(domain, "mirror"):
            nearest = Nearest(domain)
            nearest.require_admissible("the reflected table", heuristic(nearest.states))
    return heuristic


def _require_options(domain: Domain, reflect: bool, keep_blank: bool | None, compress: int) -> None:
    if reflect and domain.mirror is None:
        raise InputError(f"{domain.name} has no reflection; set reflect=false")
    if domain.projects and (reflect or compress != 1):
        raise InputError("the tables of a projection are neither reflected nor compressed")
    if not (domain.unit_costs or domain.projects):
        raise InputError(
            f"pattern databases need a projection, or moves that all cost 1: {domain.name} has neither"
        )
    if keep_blank is not None and not domain.in_every_pattern:
        raise InputError(f"keep_blank is for tile puzzles, not {domain.name}")
    if keep_blank is False:
        raise InputError("only additive patterns can drop the blank")
