"""A sweep under another of Hydra's sweepers or launchers. Hydra runs it, and each trial is a chain."""

from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean

from hydra._internal.hydra import Hydra
from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig

from experiments.config import Source, as_words, by_key
from experiments.config.composition import Composer
from experiments.config.loader import short_errors
from experiments.config.overrides import escaped, is_text, quoted, to_override, unquoted
from experiments.options import unknown
from experiments.storage.manifests import FORMAT, SUFFIX
from experiments.sweeps.launchers import Launcher
from experiments.sweeps.planning import Sweep
from search.errors import InputError
from search.support.files import read_manifest

_HERE = {"launcher": {"_target_": "BasicLauncher"}, "sweeper": {}, "env_set": {}}


@dataclass(frozen=True)
class _Trial:
    stages: list[str]
    fixed: dict[str, str]
    source: Source
    command: str

    def __call__(self, _: DictConfig) -> float | None:
        """The `objective` of the last stage. It is infinite where instances are left unsolved."""
        given = by_key(word.lstrip("+") for word in HydraConfig.get().overrides.task)
        point = {
            key: unquoted(text) for key, text in given.items() if key not in self.fixed and key[0] != "~"
        }
        axes = {key: [text] for key, text in point.items()}
        sweep = Sweep(self.stages, self.fixed | point, axes, Composer(self.source), self.command)
        sweep.run(Launcher(_HERE))
        jobs = [job for job, *_ in sweep.phases[-1]]
        if not (name := jobs[0].config.objective):
            return None
        figures = [
            read_manifest(job.folder / (job.config.stage + SUFFIX), FORMAT).get("figures", {}) for job in jobs
        ]
        if name not in figures[0]:
            raise unknown(f"objective of {jobs[0].config.stage}", name, figures[0])
        return fmean(float("inf") if each[name] is None else each[name] for each in figures)


def hand_over(sweep: Sweep, swept: dict[str, str], root: Path) -> None:
    """`swept` has the keys whose values the sweeper draws, as typed."""
    composer, fixed = sweep.composer, {key: text for key, text in sweep.typed.items() if key not in swept}
    stages = [stage for stage in sweep.stages if stage != "report"]
    own = ["hydra.mode=MULTIRUN", f"hydra.sweep.dir={quoted(escaped(str(root)))}", "hydra.job.chdir=false"]
    own += ["hydra.sweep.subdir='.trials/${hydra.job.num}'", "++hydra.sweeper.params=null"]
    words = [to_override(word) for word in as_words(fixed) if not word.startswith("~")]
    for key, text in swept.items():
        values = composer.swept_values(key, text, sweep=True) if is_text(key, text) else None
        words.append(f"{key}={','.join(map(quoted, values)) if values else text}")
    trial = _Trial(stages, fixed, composer.loader.source, sweep.command)
    try:
        with short_errors():
            Hydra("hstar", composer.loader).multirun(
                composer.loader.primary, trial, [*words, *composer.hydra, *own]
            )
    except ValueError as error:  # as which a sweeper passes on what a trial raised
        raise InputError(str(error)) from error
    replace(sweep, typed=fixed, axes={}).report(root)
