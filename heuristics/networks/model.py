"""A trained model, and its folder: model.safetensors and manifest.json. Nothing here imports torch."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from search.domain import Array, Symmetry
from search.errors import InputError
from search.support.files import checksum, read_manifest, write_bytes, write_json

FORMAT = 1
WEIGHTS, MANIFEST = "model.safetensors", "manifest.json"
MISFIT = f"the model is damaged: its {WEIGHTS} is not the network that its {MANIFEST} describes"


class Architecture(NamedTuple):
    kind: str  # `Network.kind`
    width: int  # of the first layer
    hidden: int  # of the later ones
    blocks: int = 0  # residual blocks of a resnet
    actions: int = 0  # outputs after the first: how much more each action costs than the best one
    residual: bool = True  # the first output is h less the domain's cheap bound
    options: dict[str, Any] | None = None  # of a user's network
    features: str | None = None  # the name of the domain's, if the network reads those and not the cells

    @property
    def outputs(self) -> int:
        return 1 + self.actions


class Calibration(NamedTuple):
    """h = curve(bound + network), where `bound` is the domain's cheap lower bound, or 0 if not residual.

    The curve is linear between curve[i] at i * spacing, and goes on as its last piece does.
    """

    curve: tuple[float, ...] = (0.0, 1.0)
    spacing: float = 1.0
    margin: float | None = None  # what the conservative form subtracts


@dataclass(frozen=True, eq=False)
class Model:
    architecture: Architecture
    tensors: dict[str, Array]  # the torch module's state
    calibration: Calibration = field(default_factory=Calibration)
    facts: dict[str, Any] = field(default_factory=dict)  # the domain, and how the model was made
    symmetry: Symmetry | None = None  # to apply to the states that it is given

    def save(self, folder: Path) -> None:
        write_bytes(folder / WEIGHTS, serialised(self.tensors))
        parts = {"architecture": self.architecture._asdict(), "calibration": self.calibration._asdict()}
        write_json(
            folder / MANIFEST, {"format": FORMAT, "sha256": checksum(folder / WEIGHTS), **parts, **self.facts}
        )


def serialised(arrays: Mapping[str, Array], metadata: dict[str, str] | None = None) -> bytes:
    """Safetensors copies an array's memory as it lies, and never looks at its strides."""
    return save({name: np.asarray(array, order="C") for name, array in arrays.items()}, metadata)


def load_model(folder: Path) -> Model:
    for name in (MANIFEST, WEIGHTS):
        if not (folder / name).is_file():
            hint = f"; did you mean {folder / 'model'}?" if (folder / "model").is_dir() else ""
            raise InputError(f"{folder} is not a model folder: it has no {name}{hint}")
    facts = read_manifest(folder / MANIFEST, FORMAT)
    if facts.get("sha256") != checksum(folder / WEIGHTS):
        raise InputError(f"{folder / WEIGHTS} is damaged: its checksum is not the one in {MANIFEST}")
    try:
        options = facts.get("settings", {}).get("model.options")  # where hstar 0.1 kept them
        architecture = Architecture(**{"options": options, **facts.pop("architecture")})
        calibration = Calibration(**facts.pop("calibration"))
        if len(calibration.curve) > 1 and calibration.spacing > 0:
            return Model(architecture, load_file(folder / WEIGHTS), calibration, facts)
    except (KeyError, TypeError):
        pass
    except SafetensorError as error:
        raise InputError(f"{folder / WEIGHTS} is not a safetensors file") from error
    raise InputError(f"{folder / MANIFEST} is damaged")
