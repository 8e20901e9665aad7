"""Which items each table of a pattern database follows."""

from collections.abc import Sequence
from numbers import Integral

from search.domain import Domain
from search.errors import InputError

Pattern = tuple[int, ...]
Partition = str | Sequence[Sequence[int]]

_QUICK_ENTRIES = 2**25  # in all the tables of a default
_QUICK_TABLES = 4  # of which the greatest is taken; each more slows every lookup
_LONE_ENTRIES = 2**27  # of a default table that follows a single item


def default_partition(domain: Domain, additive: bool = True) -> Partition | None:
    """The first that the domain names. If it names none, runs of its items do for a maximum."""
    return next(iter(domain.partitions), None) or (
        None if additive or domain.projects else _runs(domain) or None
    )


def patterns_of(domain: Domain, partition: Partition | None, additive: bool) -> tuple[Pattern, ...]:
    """The checked patterns, each in rising order; those of the default for None.

    The largest goes first: its table is refused before any other is built, and is built beside no other.
    """
    renamed = {} if partition is None or isinstance(partition, str) else domain.typed_items
    if partition is None and (partition := default_partition(domain, additive)) is None:
        raise InputError(
            f"{domain.name} has no default partition; give lists such as [[1,2],[3,4]], or another heuristic"
        )
    if isinstance(partition, str):
        if partition not in domain.partitions:
            known = " or ".join([*domain.partitions, "lists such as [[1,2,3],[4,5]]"])
            raise InputError(f"a partition of {domain.name} is {known}, not {partition!r}")
        partition = domain.partitions[partition]
    if not _is_list(partition) or not all(map(_is_list, partition)):
        raise InputError(f"a partition is a name, or lists such as [[1,2,3],[4,5]], not {partition}")
    allowed = sorted(domain.pattern_items)
    used = set[int]()
    for pattern in partition:
        for item in pattern:
            if not isinstance(item, Integral) or item not in allowed:
                span = (
                    f"{allowed[0]} to {allowed[-1]}" if allowed[-1] - allowed[0] < len(allowed) else allowed
                )
                raise InputError(f"a pattern of {domain.name} holds numbers from {span}, not {item!r}")
        if len(set(pattern)) < len(pattern):
            raise InputError(f"the pattern {list(pattern)} holds a number twice")
        if additive and (shared := used & set(pattern)):
            raise InputError(
                f"patterns overlap in {', '.join(map(str, sorted(shared)))}, so a sum could overestimate; "
                "make them disjoint, or take their maximum with additive=false"
            )
        used |= set(pattern)
    largest_first = sorted(partition, key=len, reverse=True)
    return tuple(tuple(sorted(renamed.get(item, int(item)) for item in pattern)) for pattern in largest_first)


def _is_list(value: object) -> bool:
    return isinstance(value, Sequence) and not isinstance(value, str) and len(value) > 0


def _runs(domain: Domain) -> list[list[int]]:
    """Runs of the domain's items, each as long as is quick. The last wraps round to fill its table."""

    def entries(pattern: list[int]) -> int:
        return domain.pattern_ranking((*sorted(pattern), *domain.in_every_pattern)).size

    items, total = list(domain.pattern_items), 0
    patterns: list[list[int]] = []
    for first, item in enumerate(items):
        if any(item in pattern for pattern in patterns) or entries([item]) > _LONE_ENTRIES:
            continue
        run, length = items[first:] + items[:first], 1
        while length < len(run) and entries(run[: length + 1]) <= _QUICK_ENTRIES // _QUICK_TABLES:
            length += 1
        patterns.append(sorted(run[:length]))
        total += entries(run[:length])
        if len(patterns) == _QUICK_TABLES or total > _QUICK_ENTRIES:
            break
    return patterns
