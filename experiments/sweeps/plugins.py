"""What Hydra's plugins need: its callbacks around hstar's own jobs, and sweeps that Hydra runs itself."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import fmean

from hydra._internal import callbacks
from hydra._internal.hydra import Hydra
from hydra.core.hydra_config import HydraConfig
from hydra.core.utils import run_job, setup_globals
from hydra.types import HydraContext
from omegaconf import DictConfig

from experiments.config import Config, by_key
from experiments.config.composition import Composer
from experiments.config.loader import forced, short_errors
from experiments.config.overrides import escaped, is_text, quoted
from experiments.options import unknown
from experiments.running import run_stage
from experiments.storage.manifests import FORMAT, SUFFIX
from experiments.sweeps.launchers import in_turn
from experiments.sweeps.planning import Sweep
from search.errors import InputError
from search.support.files import read_manifest
from search.user_code.loading import fresh_imports, load_target


class Callbacks(callbacks.Callbacks):
    """Those of `hydra.callbacks`."""

    def __init__(self, composer: Composer, typed: Mapping[str, str]) -> None:
        self._composer, self._name = composer, composer.primary
        self._whole = self._composed({k: text for k, text in typed.items() if not composer.is_swept(k, text)})
        with fresh_imports(composer.source.code_folders), short_errors():
            for callback in self._whole.hydra.callbacks.values():
                load_target(callback._target_)  # so that Hydra finds one in the user's folder
            super().__init__(self._whole)

    @contextmanager
    def sweeping(self, root: Path) -> Iterator[None]:
        self._whole.hydra.sweep.dir = escaped(str(root))
        self.on_multirun_start(config=self._whole, config_name=self._name)
        yield
        self.on_multirun_end(config=self._whole, config_name=self._name)

    def around(self, config: Config, *, alone: bool = False) -> None:
        composed = self._composed(by_key(config.words) | {"stage": config.stage})
        composed.hydra.run.dir = escaped(str(config.out or Path("runs", config.stage)))
        composed.hydra.job.chdir, context = False, HydraContext(self._composer, self)
        if alone:
            self.on_run_start(config=composed, config_name=self._name)
        ended = run_job(lambda _: run_stage(config), composed, "hydra.run.dir", None, context)
        if alone:
            self.on_run_end(config=composed, config_name=self._name, job_return=ended)
        _ = ended.return_value  # which raises what the stage raised

    def _composed(self, typed: Mapping[str, str]) -> DictConfig:
        setup_globals()
        with short_errors():
            return self._composer.load_configuration(self._name, self._composer.overrides(typed))


def hand_over(sweep: Sweep, needs_objective: bool) -> None:
    """To a sweeper or launcher that hstar does not run itself. Each of its jobs is a whole chain."""
    composer, fixed = sweep.composer, {k: text for k, text in sweep.typed.items() if k not in sweep.swept}
    config = composer.of_words(sweep.stages[0], fixed)
    fixed.pop("objective", None)  # or the command that a job records could not be run alone
    words = list(map(forced, composer.overrides(fixed)))
    if needs_objective and not config.objective:
        raise InputError("this sweeper needs a figure to minimise, such as objective=generated")
    for key, text in ((key, sweep.typed[key]) for key in sweep.swept):
        values = map(quoted, composer.values(key, text)) if is_text(key, text) else [text]
        words.append(f"{key}={','.join(values)}")
    words += [f"hydra.sweep.dir={quoted(escaped(str(config.out)))}", "hydra.job.chdir=false"]
    words += ["hydra.sweep.subdir='.trials/${hydra.job.num}'", "++hydra.sweeper.params=null"]
    chain = replace(sweep, stages=[name for name in sweep.stages if name != "report"], typed=fixed)
    try:
        with short_errors():
            Hydra("hstar", composer).multirun(
                composer.primary, partial(_trial, chain, config.objective), words
            )
    except ValueError as error:  # as which a sweeper passes on what a trial raised
        raise InputError(str(error)) from error
    sweep.report(Path(config.out or ""))


def _trial(whole: Sweep, objective: str | None, _: DictConfig) -> float | None:
    """Returns the `objective` of its last stage, which is infinite where instances are left unsolved."""
    given = by_key(word.lstrip("+") for word in HydraConfig.get().overrides.task)
    point = {key: text for key, text in given.items() if key not in whole.typed}
    (sweep := replace(whole, typed=whole.typed | point, swept=list(point))).run(in_turn)
    if not objective:
        return None
    manifests = (job.folder / (job.config.stage + SUFFIX) for job in sweep.phases[-1])
    figures = [read_manifest(path, FORMAT).get("figures", {}) for path in manifests]
    if objective not in figures[0]:
        raise unknown(f"objective of {sweep.stages[-1]}", objective, figures[0])
    return fmean(float("inf") if each[objective] is None else each[objective] for each in figures)
