"""What a run's folder holds, and what follows from it: start, go on, train further, or refuse."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from heuristics.networks.model import MANIFEST, WEIGHTS, load_model
from search.errors import InputError
from search.support.difference import differences
from search.support.files import remove_drafts, write_bytes
from train.checkpoint import Groups, read_checkpoint
from train.recipe import BUDGETS, Recipe, completed
from train.run.budget import Budget
from train.settings import TrainSettings

CHECKPOINT, MODEL = "checkpoint.safetensors", "model"
_FINISHED = "Training had finished, after {states:,} states."


class Start(NamedTuple):
    groups: Groups  # none for a new run
    facts: dict[str, Any]


def open_run(out: Path, recipe: Recipe, progress: Callable[[str], None]) -> Start | None:
    """None if the run has finished. The model's manifest is written last, and says so."""
    checkpoint, folder = out / CHECKPOINT, out / MODEL
    finished = (folder / MANIFEST).exists()
    if not checkpoint.exists():
        if not finished:
            return _tidied(out, Start({}, {"recipe": recipe, "seconds": 0.0, "events": {}}))
        facts = load_model(folder).facts
        if differences(completed(facts.get("settings", {})), recipe):
            raise InputError(
                f"{folder} already holds a model, and no checkpoint is beside it. Choose another out=."
            )
        progress(_FINISHED.format(**facts))
        return None
    groups, facts = read_checkpoint(checkpoint)
    if changed := differences(completed(facts["recipe"]), recipe):
        words = "; ".join(changed.values())
        refusal = f"{checkpoint} was made with other settings ({words}). Choose another out="
        if changed.keys() - {*BUDGETS}:
            raise InputError(f"{refusal}.")
        if not _is_larger(facts, recipe):
            spent = f"{facts['step']:,} steps and {facts['seconds']:.0f} s"
            raise InputError(f"{refusal}, or give a larger budget to train further: it has spent {spent}.")
        progress(f"Training further: {words}.")
        kept = out / f"step-{facts['step']}"
        if finished:
            remove_drafts(kept / CHECKPOINT)
            write_bytes(kept / CHECKPOINT, checkpoint.read_bytes())
            folder.rename(kept / MODEL)
        if (kept / MODEL).exists():  # also if a kill came just after that
            facts.pop("events", None)  # so that its final figures stay
            progress(f"The model so far is kept as {kept / MODEL}.")
        leg = {"steps": facts["step"], **{key: facts["recipe"][key] for key in BUDGETS}}
        facts |= {"recipe": recipe, "earlier": [*facts.get("earlier", ()), leg]}
    elif finished:
        try:
            load_model(folder)
        except InputError as error:
            raise InputError(
                f"{error}. Delete {folder}, and it is made again from the checkpoint."
            ) from error
        progress(_FINISHED.format(**facts))
        return None
    return _tidied(out, Start(groups, facts))


def _is_larger(facts: dict[str, Any], recipe: Recipe) -> bool:
    """A budget is given, no limit is lower than it was, and some of it is left."""
    seconds, steps = new = [recipe[key] for key in BUDGETS]
    lowered = any(
        now and was and now < was for now, was in zip(new, map(facts["recipe"].get, BUDGETS), strict=True)
    )
    budget = Budget(TrainSettings(seconds=seconds, steps=steps), recipe["model.calibrate"], facts["seconds"])
    return any(new) and not lowered and budget.used(facts["step"]) < 1


def _tidied(out: Path, start: Start) -> Start:
    """Remove the files that a killed run was writing."""
    for path in (out / CHECKPOINT, out / MODEL / WEIGHTS, out / MODEL / MANIFEST):
        remove_drafts(path)
    return start
