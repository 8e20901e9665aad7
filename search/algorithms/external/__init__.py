"""External A* (Edelkamp, Jabbar and Schrödl, 2004): the open and closed lists are files.

Buckets of equal (g, h) are expanded by rising f and then g. With positive costs and a consistent heuristic
no child falls in a bucket whose turn has come, and a state's first bucket has its least g. Its duplicates
share its h, so they can wait until their own bucket's turn.
"""

import hashlib
import json
from pathlib import Path

from platformdirs import user_cache_path

from search.algorithms.external.files import FORMAT, claimed
from search.algorithms.external.search import ExternalSearch, Stopped
from search.algorithms.run import Run
from search.domain import Array, Domain
from search.errors import InputError
from search.heuristic import Heuristic
from search.result import NO_LIMITS, Limits, Result


def external(
    domain: Domain,
    heuristic: Heuristic,
    start: Array,
    *,
    folder: str | None = None,
    limits: Limits = NO_LIMITS,
) -> Result:
    """Optimal. Needs a consistent heuristic, and refuses a move whose cost is not a positive integer.

    The files go below `folder`, by default in the user's cache. They are kept if the search is cancelled or
    killed, or the disk fills up, and the same call then goes on from them.
    """
    if not (heuristic.consistent and heuristic.admissible):
        raise InputError(
            f"external needs a consistent, admissible heuristic, and {heuristic.name} is not one"
        )
    run = Run(domain, heuristic, start, limits)
    if result := run.trivial_result():
        return result
    root = user_cache_path("hstar") / "external" if folder is None else Path(folder).expanduser()
    spec = (
        FORMAT,
        domain.identity,
        run.start.tolist(),
        heuristic.name,
        heuristic.nbytes,
        run.h,
        limits.seconds,
        limits.nodes,
    )
    name = hashlib.sha256(json.dumps(spec, sort_keys=True).encode()).hexdigest()[:16]
    try:
        with claimed(root, name) as work:
            return ExternalSearch(run, heuristic, work).finish()
    except Stopped as cancelled:
        return cancelled.result
    except OSError as error:
        raise InputError(
            f"external cannot use its files in {root}: {error.strerror or error}. "
            "The last checkpoint is kept: make room and run the same command again, or set search.folder"
        ) from error
