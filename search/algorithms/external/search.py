"""The loop of an external search: its share of memory, its checkpoints, and the filing of children."""

import dataclasses
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from search.algorithms.best_first import astar
from search.algorithms.child_batch import new_child_batch
from search.algorithms.external.buckets import Buckets, grouped
from search.algorithms.external.files import Damaged, Files, Piece
from search.algorithms.external.kernel import expansion_kernel, record_kernels
from search.algorithms.run import Pace, Run
from search.domain import Array
from search.errors import InputError
from search.heuristic import Heuristic
from search.result import Result, Status
from search.rounding import rounded_up
from search.structures.packing import packing, unpacker
from search.support.machine import MEGABYTE

DEFAULT_MEGABYTES = 256
CHECKPOINT_SECONDS = 1.0
_LARGEST = 2**31 - 1  # cost or h
_MOST_STATES, _MOST_CHUNK = 2**24, 2**16  # in memory at once, however much there is
_FILES_JUDGED, _FEW_STATES = 128, 32  # a file costs as much time as hundreds of states in memory
_PIECE_BYTES = 1024  # that Python takes to list a file, and to write it in a checkpoint


class Stopped(Exception):
    def __init__(self, result: Result) -> None:
        self.result = result


class ExternalSearch:
    """Half the memory is for one file's table, and a quarter each for chunks and for the list of files."""

    def __init__(self, run: Run, heuristic: Heuristic, folder: Path) -> None:
        self._run, self._heuristic, self._pace = run, heuristic, Pace(run)
        domain, self._words = run.domain, packing(run.domain.rules).words + 1
        memory = (DEFAULT_MEGABYTES if run.limits.memory_mb is None else run.limits.memory_mb) * MEGABYTE
        self._capacity = int(min(memory / 2 / (8 * self._words + 16), _MOST_STATES))
        child_bytes = 4 * 8 * self._words + 2 * 8 * domain.rules.words + 96
        self._chunk = int(min(memory / 4 / child_bytes - domain.branching, _MOST_CHUNK))
        self._table_megabytes = min(memory / MEGABYTE / 2, DEFAULT_MEGABYTES)
        self._most_pieces = memory / 4 / _PIECE_BYTES
        self._files, self._f = Files(folder, self._words), 0.0
        self._notes: dict[str, Any] = dict.fromkeys(
            ("expanded", "generated", "stored", "longest", "seconds", "judged", "unevaluated"), 0
        )

    def finish(self) -> Result:
        """Raises Stopped if it is cancelled or cannot begin, so that the files are kept."""
        if self._chunk < 1:
            raise Stopped(self._result(Status.MEMORY_LIMIT))
        buckets = self._begin()
        try:
            return self._search(buckets)
        except Stopped as stopped:
            if stopped.result.status == Status.GAVE_UP:
                raise
            return stopped.result

    def _begin(self) -> Buckets:
        run, files, room = self._run, self._files, self._chunk + self._run.domain.branching
        self._batch, self._children = (
            new_child_batch(self._heuristic, room),
            np.empty((room, self._words), np.uint64),
        )
        try:
            notes = files.restore()
            for piece in files.pieces:
                self._verify(piece)
            self._notes |= notes
        except Damaged:
            files.reset({})
            record_kernels(run.domain.rules).pack(
                run.row, (record := np.zeros((1, self._words), np.uint64))[0]
            )
            files.append(Piece(0, int(self._whole(np.array([run.h]))[0])), record)
        if run.limits.seconds is not None:
            run.limits = dataclasses.replace(run.limits, seconds=run.limits.seconds - self._notes["seconds"])
        return Buckets(run.domain.rules, files, self._capacity, self._chunk, self._poll)

    def _verify(self, piece: Piece) -> None:
        """A heuristic has no identity, so the folder's name cannot tell all apart. Its values can."""
        domain = self._run.domain
        for _ in self._files.read(piece, self._chunk):  # a heuristic must never see a damaged state
            self._poll()
        for records in self._files.read(piece, self._chunk):
            self._poll()
            unpacker(domain.rules)(domain.data, records, rows := self._batch.rows[: len(records)])
            if (self._whole(self._heuristic.of_rows(rows)) != piece.h).any():
                raise Damaged("the files are of another heuristic")

    def _search(self, buckets: Buckets) -> Result:
        run, notes, due = self._run, self._notes, self._run.seconds + CHECKPOINT_SECONDS
        while piece := buckets.pop():
            self._f = piece.g + piece.h
            if not notes["judged"] and (files := len(self._files.pieces)) >= _FILES_JUDGED:
                notes["judged"] = 1
                if notes["generated"] < _FEW_STATES * files and not run.domain.unit_costs:
                    self._try_in_memory()
            # Where each move can be undone, a duplicate is at most a move there and back behind its original.
            least_g = 0 if run.domain.rules.inverse is None else piece.g - 2 * notes["longest"]
            for number, parents in buckets.close(piece, least_g):
                if goal := self._expand(buckets, piece, number, parents):
                    actions = []
                    while link := buckets.link(goal):
                        goal, action = divmod(link, run.domain.branching)
                        actions.append(action)
                    return self._result(Status.SOLVED, actions[::-1])
            if (now := run.seconds) >= due:
                self._files.save(notes | {"seconds": notes["seconds"] + now})
                due = now + CHECKPOINT_SECONDS * max(1, 20 * (run.seconds - now))
        return self._result(Status.UNSOLVABLE)

    def _try_in_memory(self) -> None:
        """Raises Stopped, unless A* runs out of memory.

        Many distinct costs leave a few states in each bucket. A search that stays so has more files than it
        can list long before its states fill the memory, and one that outgrows the memory has large buckets.
        """
        self._poll()
        run, notes = self._run, self._notes
        left = dataclasses.replace(
            run.limits,
            nodes=run.limits.nodes and run.limits.nodes - notes["generated"],
            seconds=run.limits.seconds and max(run.limits.seconds - run.seconds, 1e-9),
            memory_mb=self._table_megabytes,
        )
        result = astar(run.domain, self._heuristic, run.start, limits=left)
        notes["expanded"] += result.expanded
        notes["generated"] += result.generated
        notes["unevaluated"] += result.generated - result.evaluated
        notes["stored"] = max(notes["stored"], result.stored + self._files.records)
        if result.status != Status.MEMORY_LIMIT:
            self._f = max(self._f, result.lower_bound)
            raise Stopped(self._result(result.status, result.actions))

    def _expand(self, buckets: Buckets, piece: Piece, number: int, parents: Array) -> int | None:
        """The number of a goal among `parents`, if there is one."""
        domain, notes, batch = self._run.domain, self._notes, self._batch
        kernel = expansion_kernel(domain.rules, self._heuristic.estimator)
        while len(parents):
            self._poll()
            enough = min(self._pace.next_pause(notes["generated"]) - notes["generated"], self._chunk)
            done, count, is_goal = kernel(
                domain.data, parents, number, domain.branching, enough, batch, self._children
            )
            notes["expanded"] += done
            notes["generated"] += count
            if is_goal:
                return number + done
            if self._heuristic.estimator is None:
                batch.evaluation.values[:count] = self._heuristic.of_rows(batch.rows[:count])
            self._file_children(buckets, piece, count)
            number, parents = number + done, parents[done:]
        return None

    def _file_children(self, buckets: Buckets, piece: Piece, count: int) -> None:
        costs, values = self._batch.costs[:count], self._batch.evaluation.values[:count]
        self._refuse((costs < 1) | (costs > _LARGEST) | (costs != np.floor(costs)), "positive integer costs")
        alive = np.isfinite(values)
        steps, rises = costs.astype(np.int64), costs + self._whole(values) - piece.h  # of g and of f
        self._refuse(rises < 0, f"a consistent heuristic, and {self._heuristic.name} is not one")
        if alive.any():
            children, steps, rises = (
                x.compress(alive, axis=0) for x in (self._children[:count], steps, rises)
            )
            self._notes["longest"] = max(self._notes["longest"], longest := int(steps.max()))
            for code, group in grouped(children, rises.astype(np.int64) * (longest + 1) + steps):
                rise, step = divmod(code, longest + 1)
                buckets.add(Piece(piece.g + step, piece.h + rise - step), group)

    def _refuse(self, wrong: Array, need: str) -> None:
        if wrong.any():
            domain, child = self._run.domain, wrong.argmax()
            state = domain.format(self._batch.rows[child, : domain.rules.cells])
            raise InputError(
                f"external needs {need}: see the move to {state}, of cost {self._batch.costs[child]:g}"
            )

    def _whole(self, values: Array) -> Array:
        """h in whole numbers. Up is safe only if all costs are whole, even those that are never met."""
        whole = rounded_up(values) if self._run.whole_costs else -rounded_up(-values)
        if whole.max(initial=0, where=np.isfinite(whole)) > _LARGEST:
            raise InputError(f"external needs h below 2**31, and {self._heuristic.name} exceeds that")
        return whole

    def _poll(self) -> None:
        self._notes["stored"] = max(self._notes["stored"], self._files.records)
        status = self._run.limit_reached(self._notes["generated"])
        if status is None and len(self._files.pieces) > self._most_pieces:
            status = Status.MEMORY_LIMIT
        if status is not None:
            raise Stopped(self._result(status))

    def _result(self, status: Status, actions: Sequence[int] | None = None) -> Result:
        counts = {name: self._notes[name] for name in ("expanded", "generated", "stored")}
        bound = self._f if actions is None else math.inf
        counts["evaluated"] = 1 + counts["generated"] - self._notes["unevaluated"]
        result = self._run.result(status, actions, bound, **counts)
        result.seconds += self._notes["seconds"]
        return result
