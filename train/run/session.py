"""A training run from end to end: the folder, a trial, rounds with curves and checkpoints, then the model."""

from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch

from heuristics.networks.devices import use_threads
from heuristics.networks.model import Model
from search.domain import Array, Domain
from search.jit import compile_seconds, preparing
from search.support.difference import differences
from search.support.provenance import code_version, hardware
from search.user_code.errors import user_errors
from train.calibration import calibrate
from train.checkpoint import checkpoint_writer
from train.curves import Curves, write_settings
from train.distributed import ProcessGroup
from train.recipe import Recipe
from train.run.best import Best
from train.run.budget import Budget
from train.run.folder import CHECKPOINT, MODEL, Plan, carry_out, plan
from train.run.rounds import Round, run_rounds
from train.run.training import Training, Trial
from train.settings import TrainSettings
from train.validation import Validation

_LINE = (
    "{seconds:5.0f} s  step {step:<7,} loss {train/loss:.3f}  error {mean_error:+.2f}  "
    "greedy solves {greedy_solve_rate:.0%}  {train/states_per_second:,.0f} states/s"
)
_DECLINE = (
    "The model is the network of step {step:,}, whose greedy search solved {solve_rate:.0%}: the last one "
    "solved {latest_solve_rate:.0%}. A lower model.learning_rate may keep it from getting worse."
)


@dataclass
class Session:
    domain: Domain
    out: Path
    budgets: TrainSettings
    recipe: Recipe
    seed: int
    threads: int
    device: str
    supplied: Mapping[str, Any]
    progress: Callable[[str], None]

    def run(self, run_round: Round, anew: bool, started: Callable[[], None]) -> Path:
        domain, recipe, team = self.domain, self.recipe, ProcessGroup(self.device)
        recipe.network.require_device(self.device)
        domain.backward()  # a domain that has none says why, which no smaller network would mend
        settings = recipe.settings(domain, self.budgets, self.seed)
        start = team.lead(lambda: plan(self.out, settings, anew, partial(self._require_same, team)))
        if start.finished:
            return team.lead(lambda: self._begin(start, started))
        recipe.network.require_room(domain)
        budget, compiled = Budget(self.budgets, recipe.calibrate, start.facts["seconds"]), compile_seconds()
        with self._workers() as pool, user_errors(recipe.has_users_code):
            with preparing():  # which the budget leaves out; the optimiser alone imports for a second
                together = self._try(run_round, pool, team)
                training = Training(
                    domain, recipe, self.seed, self.threads, team, pool, self.supplied, together
                )
                if start.groups:
                    training.restore(start.groups, start.facts)
                team.lead(lambda: self._begin(start, started))
            if team.rank:
                for _ in run_rounds(training, run_round, self.budgets, budget, training.state):
                    pass
            else:
                model = self._lead(training, run_round, budget, start)
                record = model.facts | {"compile_seconds": round(compile_seconds() - compiled, 1)}
                replace(model, facts=record).save(self.out / MODEL)
        return team.lead(lambda: self.out / MODEL)  # the others have waited for this

    def _require_same(self, team: ProcessGroup, tensors: dict[str, Array]) -> None:
        network = self.recipe.network
        network.require_same(self.domain, Model(network.architecture(self.domain), tensors), str(team.device))

    def _try(self, run_round: Round, pool: Executor, team: ProcessGroup) -> str | None:
        alone = ProcessGroup(str(team.device), alone=True)
        trial = Trial(self.domain, self.recipe, self.seed, 1, alone, pool, self.supplied)
        with closing(trial.steps(self.budgets, 0.0, lambda: True)) as steps:
            run_round(trial, steps)
        return trial.together

    def _begin(self, start: Plan, started: Callable[[], None]) -> Path:
        carry_out(start, self.out)
        started()
        for note in start.notes:
            self.progress(note)
        return self.out / MODEL

    def _lead(self, training: Training, run_round: Round, budget: Budget, start: Plan) -> Model:
        domain, facts, progress = self.domain, start.facts, self.progress
        where = {"threads": self.threads, "processes": training.team.size, "device": self.device}
        if start.groups:
            progress(f"Going on from step {training.step:,}.")
        if moved := differences(facts.get("where", where), where):
            progress(f"The weights will not be those of an unbroken run: {'; '.join(moved.values())}.")
        write_settings(self.out, facts["recipe"] | {"domain": domain.name} | where)
        with preparing():
            validation = Validation(domain, self.supplied["truth"])
        curves = Curves(self.out, training.step, facts.get("events"), validation, lambda: budget.seconds)
        best = Best(**facts.get("best", {}), tensors=start.groups.get("best", {}))

        def save() -> None:
            groups, counts = training.state()
            facts.update(counts, seconds=budget.seconds, where=where, events=curves.sizes(), best=best.facts)
            write(groups | {"best": best.tensors}, facts)

        reported = None
        with checkpoint_writer(self.out / CHECKPOINT) as write:
            for scalars, is_candidate, details in run_rounds(training, run_round, self.budgets, budget, save):
                curves.add(training.step, scalars)
                network = training.learner.snapshot()
                scalars |= curves.validate("validation", training.step, network.heuristic, details=details)
                progress(_LINE.format(**scalars, seconds=budget.seconds, step=training.step))
                if is_candidate:
                    best.consider(training.step, scalars["greedy_solve_rate"], network.model().tensors)
                if training.frozen_at < training.checked_at != reported:
                    reported = training.checked_at
                    progress(self._not_renewed(training))
        if training.step and not training.checked_at and training.step > training.round_steps:
            progress(self._not_renewed(training))

        model, kept_step = training.learner.snapshot().model(), training.step
        if best.beats_latest:
            model, kept_step = replace(model, tensors=best.tensors), best.step
            progress(_DECLINE.format(**best.facts))
        if self.recipe.calibrate:
            rng, raw = np.random.default_rng([self.seed, 1]), training.heuristic(model)
            fitted = calibrate(domain, raw, training.states, rng, training.pool, budget.seconds_left)
            model = replace(model, calibration=fitted)
        final = curves.validate("final", training.step, training.heuristic(model), details=True)
        record: dict[str, Any] = {"domain": domain.identity, "domain_name": domain.name, "seed": self.seed}
        record |= {"domain_traits": domain.traits} if domain.traits else {}
        record |= {"settings": facts["recipe"], "earlier": facts.get("earlier", []), "figures": final}
        record |= {"steps": training.step, "kept_step": kept_step, "frozen_step": training.frozen_at}
        record |= {"states": training.states, "seconds": round(budget.seconds, 1), **where}
        record |= {
            "hardware": hardware(),
            "code_version": code_version(),
            "code_versions": facts["code_versions"],
        }
        return replace(model, facts=record)

    def _not_renewed(self, training: Training) -> str:
        settings = self.recipe.target_settings
        if training.checked_at:
            cause = f"the loss was not below target.refresh_loss={settings.refresh_loss:g}"
        else:
            cause = f"the run is shorter than target.refresh_steps={settings.refresh_steps}"
        return (
            f"The frozen network has not been renewed since step {training.frozen_at:,}, because {cause}. "
            "Until it is, the labels cannot improve."
        )

    @contextmanager
    def _workers(self) -> Iterator[Executor]:
        """A compiled network's operations are too short for torch's own threads, so it gets ours instead."""
        before, with_onednn = torch.get_num_threads(), torch.backends.mkldnn.enabled
        use_threads(own := 1 if self.recipe.network.compiled else self.threads)
        pool = ThreadPoolExecutor(self.threads, initializer=use_threads, initargs=(own,))
        try:
            yield pool
        finally:
            pool.shutdown(cancel_futures=True)
            torch.set_num_threads(before)
            torch.backends.mkldnn.enabled = with_onednn
