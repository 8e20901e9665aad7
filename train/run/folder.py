"""What a run's folder holds, and what follows from it: start, go on, train further, or refuse.

`plan` only reads. `carry_out` makes the changes, once the command is known to be valid.
"""

from collections.abc import Callable
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file

from heuristics.networks.model import MANIFEST, WEIGHTS, Model, load_model
from search.domain import Array
from search.errors import InputError
from search.support.files import OtherFormat, checksum, remove_drafts, write_bytes
from search.support.provenance import code_version, same_code
from train.checkpoint import Groups, read_checkpoint
from train.curves import event_files
from train.run.budget import Budget
from train.run.history import Settings, changes, migrated_groups
from train.settings import BUDGETS, TrainSettings

CHECKPOINT, MODEL = "checkpoint.safetensors", "model"
_ANEW = "Give retrain=true to train anew and keep the old work in {out}/earlier-N, or choose another out="
_UNRECORDED = "0.1.0"  # its checkpoints do not say which code wrote them


class Plan(NamedTuple):
    groups: Groups  # of the checkpoint; none for a new run
    facts: dict[str, Any]
    notes: list[str]  # for the user
    finished: bool = False
    keep_in: Path | None = None  # for the work that is there


def plan(out: Path, settings: Settings, anew: bool, require_same: Callable[[dict[str, Array]], None]) -> Plan:
    """`require_same` refuses the tensors of another network. A run ends with the model's manifest."""
    checkpoint, version = out / CHECKPOINT, code_version()
    groups, facts = read_checkpoint(checkpoint) if checkpoint.exists() else ({}, {})
    model = _own_model(out / MODEL, groups)
    fresh = Plan({}, {"recipe": settings, "seconds": 0.0, "events": {}, "code_versions": [version]}, [])
    if not (groups or model):
        return fresh
    if anew:
        kept = next(folder for number in count(1) if not (folder := out / f"earlier-{number}").exists())
        return fresh._replace(notes=[f"Training anew. The earlier work is kept in {kept}."], keep_in=kept)

    made = model.facts if model else {}
    changed = changes(facts["recipe"] if groups else made.get("settings", {}), settings)
    words, advice = "; ".join(changed.values()), _ANEW.format(out=out)
    refusal = (
        f"{checkpoint} was made with other settings" if groups else f"{out / MODEL} already holds a model"
    )
    if changed.keys() - {*BUDGETS} or (changed and not groups):
        raise InputError(f"{refusal} ({words}). {advice}.")
    if changed and not _is_larger(facts, settings):
        spent = f"{facts['step']:,} steps and {facts['seconds']:.0f} s"
        raise InputError(
            f"{refusal} ({words}). A larger budget trains further: it has spent {spent}. {advice}."
        )
    if groups and model and changes(made.get("settings", {}), settings).keys() - {*BUDGETS}:
        raise InputError(f"{out / MODEL} is the model of another run than {checkpoint}. {advice}.")
    try:
        require_same(model.tensors if model else groups["frozen"])
    except InputError as error:
        raise InputError(f"{error}. {advice}.") from error

    versions = (
        made.get("code_versions") or facts.get("code_versions") or [made.get("code_version", _UNRECORDED)]
    )
    notes = []
    if not same_code([*versions, version]):
        notes.append(
            f"hstar's code has changed: this was trained by {' and '.join(versions)}, and it is now "
            f"{version}. retrain=true trains anew."
        )
    if model and not changed:
        return Plan(
            {}, made, [f"Training had finished, after {made['states']:,} states.", *notes], finished=True
        )
    kept = out / f"step-{facts['step']}"
    if changed:
        notes.insert(0, f"Training further: {words}.")
        leg = {"steps": facts["step"], **{key: facts["recipe"][key] for key in BUDGETS}}
        facts["earlier"] = [*facts.get("earlier", ()), leg]
        for name in _kept_files(out) if model else ():
            if (kept / name).exists() and checksum(kept / name) != checksum(out / name):
                raise InputError(f"{kept / name} is in the way of keeping the model so far; move it")
        if model or (kept / MODEL).exists():  # also if a kill came just after it was kept
            facts.pop("events", None)  # so that its final figures stay
            notes.append(f"The model so far is kept as {kept / MODEL}.")
    facts |= {"recipe": settings, "code_versions": list(dict.fromkeys([*versions, version]))}
    return Plan(migrated_groups(groups), facts, notes, keep_in=kept if model else None)


def carry_out(plan: Plan, out: Path) -> None:
    """In an order that loses nothing if it is killed."""
    if kept := plan.keep_in:
        for name in _kept_files(out):
            remove_drafts(kept / name)
            write_bytes(kept / name, (out / name).read_bytes())
        for name in (MANIFEST, WEIGHTS):
            (out / MODEL / name).unlink(missing_ok=True)
        with suppress(OSError):  # the user may have files of their own in it
            (out / MODEL).rmdir()
        if not plan.groups:
            legs = [folder for folder in out.glob("step-*") if (folder / CHECKPOINT).exists()]
            for path in [*event_files(out), *filter(_is_a_leg, legs)]:
                path.rename(kept / path.name)
            (out / CHECKPOINT).unlink(missing_ok=True)
    for path in (out / CHECKPOINT, out / MODEL / WEIGHTS, out / MODEL / MANIFEST):
        remove_drafts(path)


def _kept_files(out: Path) -> list[str]:
    names = (CHECKPOINT, f"{MODEL}/{WEIGHTS}", f"{MODEL}/{MANIFEST}")
    return [name for name in names if (out / name).exists()]


def _is_a_leg(folder: Path) -> bool:
    """Whether training further made it, and it holds nothing else."""
    inside = {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}
    with suppress(InputError):
        return inside == {*_kept_files(folder)} and bool(read_checkpoint(folder / CHECKPOINT))
    return False


def _own_model(folder: Path, groups: Groups) -> Model | None:
    """The finished model, if there is one. Refuses files that training would replace, and did not write."""
    if (folder / MANIFEST).exists():
        try:
            return load_model(folder)
        except OtherFormat:
            raise
        except InputError as error:
            again = ", and it is made again from the checkpoint" if groups else ", or choose another out="
            raise InputError(f"{error}. Delete or move {folder}{again}.") from error
    if folder.is_file() or ((folder / WEIGHTS).exists() and not _are_among(folder / WEIGHTS, groups)):
        path = folder if folder.is_file() else folder / WEIGHTS
        raise InputError(f"{path} is not this run's, and would be replaced. Move it, or choose another out=.")
    return None


def _are_among(weights: Path, groups: Groups) -> bool:
    """As when a run was killed between its weights and their manifest."""
    with suppress(SafetensorError, TypeError, OSError):
        tensors = load_file(weights)
        for group in (groups.get("learner", {}), groups.get("best", {})):
            shared = tensors.keys() & group.keys()
            if shared and all(np.array_equal(tensors[name], group[name]) for name in shared):
                return True
    return False


def _is_larger(facts: dict[str, Any], settings: Settings) -> bool:
    """A budget is given, no limit is lower than it was, and some of it is left."""
    seconds, steps = new = [settings[key] for key in BUDGETS]
    lowered = any(
        now and was and now < was for now, was in zip(new, map(facts["recipe"].get, BUDGETS), strict=True)
    )
    budget = Budget(
        TrainSettings(seconds=seconds, steps=steps), settings["model.calibrate"], facts["seconds"]
    )
    return any(new) and not lowered and budget.used(facts["step"]) < 1
