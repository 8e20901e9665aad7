"""One trial of LRTA* (Korf, 1990): take the best move, and raise h of the state that is left."""

from search.algorithms.run import Run
from search.expansion import inspect, successors
from search.result import NO_LIMITS, Status


def lrta_star(domain, heuristic, start, *, most_moves: int = 10_000, limits=NO_LIMITS):
    run = Run(domain, heuristic, start, limits)  # keeps the clock, and replays the solution
    if trivial := run.trivial_result():
        return trivial
    row, raised, actions, generated = run.row[None], {}, [], 0
    while not inspect(domain, row)[0].item():
        children = successors(domain, row)
        stuck = len(actions) == most_moves or not len(children.rows)
        if status := Status.GAVE_UP if stuck else run.limit_reached(generated):
            return run.result(status, expanded=len(actions), generated=generated)
        pairs = zip(children.rows, heuristic.of_rows(children.rows), strict=True)
        f = children.costs + [raised.get(child.tobytes(), h) for child, h in pairs]
        raised[row.tobytes()], best = f.min(), f.argmin()
        row, generated = children.rows[best][None], generated + len(f)
        actions.append(children.actions[best])
    return run.result(Status.SOLVED, actions, expanded=len(actions), generated=generated)
