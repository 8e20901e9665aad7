"""Hydra's callbacks, around hstar's own runs and sweeps."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from hydra._internal.callbacks import Callbacks
from hydra.core.utils import JobReturn, run_job, setup_globals
from hydra.types import HydraContext
from omegaconf import DictConfig

from experiments.config import Config, Source
from experiments.config.loader import Loader, short_errors
from experiments.config.overrides import escaped, to_override
from experiments.running import run_stage
from search.user_code.loading import fresh_imports, load_target


class JobCallbacks:
    """`hydra` are the command's overrides that begin so, and `choices` those that choose files."""

    def __init__(self, source: Source, hydra: Sequence[str], choices: Sequence[str]) -> None:
        self._source, self._hydra = source, hydra
        self._whole = self._composed(choices)
        with fresh_imports(source.code_folders), short_errors():
            for callback in self._whole.hydra.callbacks.values():
                load_target(callback._target_)  # so that Hydra finds one in the user's folder
            self._callbacks = Callbacks(self._whole)

    @contextmanager
    def sweeping(self, root: Path) -> Iterator[None]:
        self._whole.hydra.sweep.dir = escaped(str(root))
        self._callbacks.on_multirun_start(config=self._whole, config_name=self._whole.hydra.job.config_name)
        try:
            yield
        finally:
            self._callbacks.on_multirun_end(config=self._whole, config_name=self._whole.hydra.job.config_name)

    def around(self, config: Config, *, alone: bool = False) -> None:
        composed = self._composed([to_override(word) for word in config.words if not word.startswith("~")])
        composed.stage, composed.hydra.job.chdir, name = config.stage, False, composed.hydra.job.config_name
        composed.hydra.run.dir = escaped(str(config.out or Path("runs", config.stage)))
        if alone:
            self._callbacks.on_run_start(config=composed, config_name=name)
        context = HydraContext(Loader(self._source), self._callbacks)
        ended: JobReturn = run_job(lambda _: run_stage(config), composed, "hydra.run.dir", None, context)
        if alone:
            self._callbacks.on_run_end(config=composed, config_name=name, job_return=ended)
        _ = ended.return_value  # which raises what the stage raised

    def _composed(self, overrides: Sequence[str]) -> DictConfig:
        setup_globals()
        with short_errors():
            return (loader := Loader(self._source)).load_configuration(
                loader.primary, [*overrides, *self._hydra]
            )
