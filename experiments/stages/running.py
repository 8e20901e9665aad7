"""Running one stage, with the user's code loaded for it alone."""

from importlib import import_module
from pathlib import Path

from experiments.config import Config
from experiments.config.resolver import resolving


def run_stage(config: Config) -> Path | None:
    """Returns the run's folder, if the stage has one."""
    if config.device != "cpu" and not config.check_only:  # the machine that checks may have no GPU
        from heuristics.networks.devices import torch_device  # torch takes a second to import

        torch_device(config.device)
    stage = import_module(f"experiments.stages.{config.stage}")
    with resolving(config):
        return stage.run(config)
