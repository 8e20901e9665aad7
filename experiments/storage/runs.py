"""A run's folder: its name, its manifest, and the rules for reusing or replacing what lies in it."""

import json
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import yaml

from experiments.config import Config
from experiments.config.overrides import escaped
from experiments.config.resolver import Resolver
from experiments.inputs.formats import RANDOM
from experiments.storage.files import folder_name, keep_aside, write_text
from experiments.storage.identity import Settings, changed_settings
from experiments.storage.manifests import FORMAT, SUFFIX, altered_outputs, throughout
from experiments.storage.store import locked
from experiments.terminal import say, warn
from search.component import Component
from search.errors import InputError
from search.support.files import (
    OtherFormat,
    checksum,
    digest,
    read_manifest,
    remove_drafts,
    write_bytes,
    write_json,
)
from search.support.machine import peak_megabytes
from search.support.provenance import code_version, hardware, same_code
from search.user_code.reads import Reads, altered, watching_reads

_RERUN = "# The resolved config of this run. To run it again: hstar {} --config-path THIS_FOLDER"
# By the code that `Lab` was given. It stays in memory, where a cache may spare it a second reading.
_read_before: dict[str, dict[str, str]] = {}


class Checked(Exception):
    """Ends a stage whose config is `check_only`, and says whether its run is finished."""


class RunFolder:
    """A stage `claim`s it, does its work, and `record`s it before it writes anything there.

    Old results are removed by that `record`, so a command that turns out to be wrong leaves them alone.
    """

    def __init__(
        self, config: Config, names: Sequence[str], settings: Settings, resolver: Resolver | None = None
    ) -> None:
        """Without `out`, the folder is named by `names`, for people, and a digest of the settings."""
        self.config, self.settings = config, json.loads(json.dumps(settings))
        self._resolver = resolver or Resolver.of(config)
        shared = {"threads": None} if "instances" in settings and "threads" not in config.swept else {}
        named_by = settings | {key: None for key in shared if key in settings}
        self.folder = config.out or Path(
            "runs", config.stage, folder_name("-".join([*names, digest(named_by)[:8]]))
        )
        self.earlier: dict[str, Any] = {}  # the manifest that an earlier run left
        self.replacing = False  # whether that run's results are to go
        self.is_final = True  # a stage clears this if the same command might still get further
        self._source: Path | None = None  # the run whose results it has copied
        self._outputs: list[Path] = []
        self._sealed: list[Path] = []
        self._manifest: dict[str, Any] = {}
        self._reads: Reads | None = None
        self._read_before: dict[str, str] = {}

    @property
    def manifest(self) -> Path:
        return self.folder / f"{self.config.stage}{SUFFIX}"

    @property
    def is_finished(self) -> bool:
        """The one test of whether there is nothing left to do here."""
        listed = self.earlier.get("checksums", {})
        is_done = "checksums" in self.earlier and self.earlier.get("finished", True) and not self.replacing
        is_same = is_done and not self.changes and self.earlier["settings"].get("label") == self.config.label
        return bool(is_same) and not altered({str(self.folder / name): each for name, each in listed.items()})

    @property
    def changes(self) -> list[str]:
        """How the earlier run differs from this one."""
        files = [f"the file {path} has changed" for path in altered(self.earlier.get("reads", {}))]
        return [*changed_settings(self.earlier["settings"], self.settings), *files] if self.earlier else []

    @contextmanager
    def claim(self, *outputs: str, self_checked: Sequence[str] = (), fresh: bool = False) -> Iterator[None]:
        """Locks the folder, or refuses it if it holds other results. If `fresh`, none are reused.

        The manifest keeps the checksums of the `outputs`, and an altered one is made again. `self_checked`
        are further files, which the stage mends piece by piece.
        """
        self._sealed = [self.folder / name for name in outputs]
        self._outputs = [*(self.folder / name for name in self_checked), *self._sealed]
        if self.config.check_only:
            self._read_earlier()
            raise Checked(self.is_finished)
        with locked(self.folder / f".{self.config.stage}.lock"), ExitStack() as stack:
            self._read_earlier()
            self._require_usable()
            self.replacing |= fresh
            if note := self._shared_note:
                stack.enter_context(locked(note.with_name(f".{note.name}.lock")))
                self._copy_from(note)
            if self._has_users_code:
                self._reads = stack.enter_context(watching_reads([self.folder, self.config.store]))
                if held := [part.settings for part in self._users_parts if not part.origin]:
                    self._read_before = _read_before.setdefault(
                        digest([held, self.settings.get("domain")]), {}
                    )
            try:
                yield
                if note and not self._source:
                    write_text(note, self.folder.name)
            except BaseException:
                self.is_final = False
                raise
            finally:
                self._seal()
                self._read_before.update(self._reads.checksums if self._reads else {})

    def skips(self) -> bool:
        """Inside `claim`: whether this is a job of a sweep, and was finished before."""
        if skipped := bool(self.config.swept) and self.is_finished:
            self.say_kept(f"{self._sealed[0]}", "make it again")
        return skipped

    def say_kept(self, what: str, redo: str) -> None:
        if self._source:
            say(f"The seed changes nothing here, so the results are copied from {self._source}.")
            return
        versions = throughout(self.earlier, "code_version")
        other = f" hstar's code has changed since: it was {' and '.join(versions)}, and is {code_version()}."
        say(
            f"Keeping {what}; overwrite=true would {redo}."
            + other * (not same_code([*versions, code_version()]))
        )

    def record(self, **facts: Any) -> None:
        """Write the manifest. Call it before the outputs are written, so that none is ever without one."""
        if not self._manifest:
            self._clear()
            self._write_config()
        self._manifest = {
            "format": FORMAT,
            **self.config.origin,
            "settings": self.settings,
            **facts,
            "deterministic": self._is_deterministic,
            "threads": self.config.cores,
            "code_version": code_version(),
            "hardware": hardware(),
            "launch": self.config.launch,
        }
        self._write_manifest(finished=False)

    def amend(self, **facts: Any) -> None:
        """Add to this run's manifest, or to that of the finished run which it keeps."""
        self._manifest = (self._manifest or self.earlier) | {"settings": self.settings, **facts}

    @property
    def _users_parts(self) -> list[Component]:
        return [part for each in self._resolver.used.values() for part in each.walk() if part.is_users]

    @property
    def _has_users_code(self) -> bool:
        return (
            bool(self._users_parts)
            or "_code_" in str(self.settings)
            or "code" in self.settings.get("domain", {})
        )

    @property
    def _is_deterministic(self) -> bool:
        """Whether its instances and models decide its results. A user's code may draw random numbers."""
        return "instances" in self.settings and not self._has_users_code

    @property
    def _shared_note(self) -> Path | None:
        """For the jobs of a sweep that differ only in a seed that they do not use: which of them has run."""
        if (
            "seed" in self.config.swept
            and self._is_deterministic
            and RANDOM not in str(self.config.instances)
        ):
            key = digest(
                [self.config.stage, *(each | {"seed": 0} for each in (self.settings, self.config.swept))]
            )
            return self.folder.parent / ".same" / key
        return None

    def _copy_from(self, note: Path) -> None:
        """Takes the results of the run that the note names, if this has none and they are up to date."""
        source = self.folder.parent / note.read_text("utf-8") if note.exists() else self.folder
        if source == self.folder or (self.earlier and not self.replacing):
            return
        twin = RunFolder(replace(self.config, out=source), [], self.settings, self._resolver)
        with suppress(InputError):
            twin._read_earlier()
        twin.settings |= {
            key: twin.earlier.get("settings", {}).get(key) for key in {"seed"} & {*self.settings}
        }
        if not (twin.is_finished and same_code([*throughout(twin.earlier, "code_version"), code_version()])):
            return
        own = {**self.config.origin, "settings": self.settings, "seed": self.config.seed}
        self.record(**{key: value for key, value in (twin.earlier | own).items() if key != "checksums"})
        for path in reversed(self._outputs):  # the rows last, since a run that has them all is not made again
            if (source / path.name).exists():
                write_bytes(path, (source / path.name).read_bytes())
        self._manifest = twin.earlier | own | {"launch": self.config.launch}
        self._write_manifest()
        self.earlier, self.replacing, self._source = self._manifest, False, source

    def _read_earlier(self) -> None:
        asked = self.config.retrain if self.config.stage == "train" else self.config.overwrite
        try:
            self.earlier = read_manifest(self.manifest, FORMAT) if self.manifest.exists() else {}
        except InputError as error:
            if not asked or isinstance(error, OtherFormat):
                raise
        self.replacing = asked and self.earlier.get("launch") != self.config.launch

    def _require_usable(self) -> None:
        present = next(filter(Path.exists, self._outputs), None)
        if present and not self.manifest.exists():
            raise InputError(
                f"{present} is not from a run of hstar, which would have left {self.manifest.name}. "
                "Choose another out=."
            )
        if present and not self.replacing and (changed := self.changes):
            raise InputError(
                f"{present} was made with other settings ({'; '.join(changed)}). "
                "Choose another out=, or replace it with overwrite=true."
            )
        self.replacing |= bool(self._outputs and self.changes)  # an empty run leaves nothing to go on from
        for path in altered_outputs(self.folder, self.earlier):
            if path in self._sealed:
                warn(
                    f"{path} is not as hstar wrote it. It is made again, and kept as {keep_aside(path).name}"
                )
                path.unlink()

    def _clear(self) -> None:
        for path in self._outputs if self.replacing else ():
            if path.exists() and (not self.earlier or path in altered_outputs(self.folder, self.earlier)):
                keep_aside(path)
            path.unlink(missing_ok=True)
        for path in (*self._outputs, self.manifest):
            remove_drafts(path)

    def _seal(self) -> None:
        if self._manifest:
            sums = {path.name: checksum(path) for path in self._outputs if path.exists()}
            own = {path.name for path in self._outputs} - {path.name for path in self._sealed}
            self._write_manifest(checksums=sums, self_checked=sorted(own), finished=self.is_final)

    def _write_manifest(self, **more: Any) -> None:
        kept = {} if self.replacing else self.earlier.get("reads", {})
        reads = kept | self._read_before | (self._reads.checksums if self._reads else {})
        manifest = {"peak_mb": peak_megabytes()} | self._manifest | more | ({"reads": reads} if reads else {})
        if manifest != self.earlier or not self.manifest.exists():
            write_json(self.manifest, manifest)

    def _write_config(self) -> None:
        """As `config.yaml`, unless another stage or program has that name."""
        head, path = _RERUN.format(stage := self.config.stage), self.folder / ".hydra" / "config.yaml"
        if path.exists() and not path.read_bytes().startswith(head.encode()):
            path = path.with_stem(stage)
        values = self._resolver.resolved()
        if folders := self.config.loader.folders:  # where the user's targets are
            values["hydra"] = {"searchpath": [f"file://{folder}" for folder in folders]}
        write_text(path, f"{head}\n{yaml.safe_dump(escaped(values), sort_keys=False, allow_unicode=True)}")
