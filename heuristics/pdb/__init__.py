"""Pattern databases: exact distances in a problem that tells only some of its items apart.

A domain gets them through `pattern_ranking`. Tile puzzles also have those of `heuristics.pdb.additive`.
"""

from heuristics.pdb.additive.database import additive_database, reflects_unasked
from heuristics.pdb.lookup import greatest_entry
from heuristics.pdb.partitions import Partition, patterns_of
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

    `additive` tables, the default for tiles, count only their own tiles' moves and are summed; others count
    every move, and the greatest is taken. `reflect` looks up the mirror image too: by default, for the
    built-in partitions of square boards but 4-4. `keep_blank` has an entry for each cell of the blank rather
    than the least of them: by default, where the tables then take at most 1 MB. `compress` keeps the least
    of so many entries.
    """
    if reflect and domain.mirror is None:
        raise InputError(f"{domain.name} has no reflection; set reflect=false")
    if isinstance(domain, Tiles):
        reflect = reflects_unasked(domain, partition) if reflect is None else reflect
        if additive is not False:
            return additive_database(
                domain,
                partition,
                reflect=reflect,
                keep_blank=keep_blank,
                compress=compress,
                source=source,
                threads=threads,
                progress=progress,
            )
    patterns = patterns_of(domain, partition, additive=False)
    _require_plain(domain, bool(additive) and len(patterns) > 1, keep_blank)
    tables = [PatternTable(domain, pattern + domain.in_every_pattern, compress) for pattern in patterns]
    arrays, seconds = fetch_tables(tables, source, threads, progress)
    ranks = [lookup_rank(domain, table.ranking) for table in tables]
    heuristic = Heuristic(
        "pdb",
        domain,
        greatest_entry(domain, ranks, compress, bool(reflect)),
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


def _require_plain(domain: Domain, summed: bool, keep_blank: bool | None) -> None:
    if not domain.unit_costs:
        raise InputError(f"pattern databases need moves that all cost 1, and those of {domain.name} do not")
    if summed:
        raise InputError(f"a move of {domain.name} may change several patterns, so set additive=false")
    if keep_blank is not None and not domain.in_every_pattern:
        raise InputError(f"keep_blank is for tile puzzles, not {domain.name}")
    if keep_blank is False:
        raise InputError("only additive patterns can drop the blank")
