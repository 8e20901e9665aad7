"""A run's TensorBoard events."""

import io
import os
import time
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.plugins.hparams.summary_v2 import hparams_pb
from tensorboard.summary.writer.record_writer import RecordWriter
from torch.utils.tensorboard.summary import histogram, image, scalar

from search.heuristic import Heuristic
from search.support.files import naming, write_bytes
from train.curves.picture import h_against_distance
from train.validation import Validation

_SUFFIX = ".hstar"
_SETTINGS = "events.out.tfevents.0.settings"  # TensorBoard reads a run's files in the order of their names
_DETAIL_SHARE = 0.02  # of the time, for the validation search and the pictures


def event_files(out: Path) -> list[Path]:
    """Those that hstar wrote."""
    return sorted([*out.glob(f"events.*{_SUFFIX}"), *out.glob(_SETTINGS)])


class Curves:
    """Cuts off what a broken run logged after its checkpoint, which is at `step` and holds `sizes`."""

    def __init__(
        self,
        out: Path,
        step: int,
        sizes: Mapping[str, int] | None,
        validation: Validation,
        clock: Callable[[], float],
    ) -> None:
        self._out, self._validation, self._clock = out, validation, clock
        self._began, self._on_details = clock(), 0.0
        for name, size in self.sizes().items() if sizes is not None else ():
            if not (kept := (sizes or {}).get(name)):
                (out / name).unlink()
            elif kept < size:
                os.truncate(out / name, kept)
        self._path = out / f"events.out.tfevents.{time.time_ns()}{_SUFFIX}"
        # A TensorBoard that is running has read them already, and drops them at this mark.
        mark = Event(step=step + 1, session_log=SessionLog(status=SessionLog.START))
        self._write([Event(file_version="brain.Event:2"), mark])

    def sizes(self) -> dict[str, int]:
        return {path.name: path.stat().st_size for path in sorted(self._out.glob(f"events.*{_SUFFIX}"))}

    def add(self, step: int, scalars: Mapping[str, float]) -> None:
        self._write(Event(step=step, summary=scalar(name, value)) for name, value in scalars.items())

    def validate(
        self, group: str, step: int, heuristic: Heuristic, *, details: bool | None = None
    ) -> dict[str, float]:
        """Returns the figures. The costlier ones are the `details`, by default as time allows."""
        validation = self._validation
        values = heuristic(validation.states)
        errors = values - validation.distances
        figures = validation.figures(heuristic, values)
        scalars: dict[str, float] = {}
        if group == "validation":
            scalars |= {
                f"{group}_error_by_distance/{n}": x for n, x in validation.by_distance(errors).items()
            }
        if details is None:
            details = self._on_details <= _DETAIL_SHARE * (self._clock() - self._began)
        if details:
            now = self._clock()
            figures |= validation.search(heuristic)
            if len(errors):
                picture = h_against_distance(validation.distances, values)
                summaries = [
                    image(f"{group}/h_against_distance", picture, dataformats="HWC"),
                    histogram(f"{group}/errors", errors, bins=30),
                ]
                self._write(Event(step=step, summary=summary) for summary in summaries)
            self._on_details += self._clock() - now
        self.add(step, scalars | {f"{group}/{name}": value for name, value in figures.items()})
        return figures

    def _write(self, events: Iterable[Event]) -> None:
        """Torch's `SummaryWriter` writes in a thread, which prints a traceback when the disk is full."""
        with naming(self._path), self._path.open("ab") as file:
            file.write(_records(events))


def write_settings(out: Path, settings: Mapping[str, Any]) -> None:
    """For the HParams tab. It believes a run's first record, so that has a file which can be replaced.

    Torch's `add_hparams` would also fix the tab's columns to those of one run.
    """
    values = {
        key: value if isinstance(value, int | float) else str(value)
        for key, value in settings.items()
        if value is not None and not key.endswith("._target_")
    }
    trial = f"{out.name} in {out.resolve().parent}"  # runs of one id are averaged
    write_bytes(out / _SETTINGS, _records([Event(summary=hparams_pb(values, trial_id=trial))]))


def _records(events: Iterable[Event]) -> bytes:
    buffer = io.BytesIO()
    for event in events:
        event.wall_time = time.time()
        RecordWriter(buffer).write(event.SerializeToString())
    return buffer.getvalue()
