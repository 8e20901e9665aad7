"""A user's own torch module as the network.

A model stores its weights and never its code, nor where that was: whoever opens it names the code again. To
tell whether it is the same code, the model also stores what the network made of a few states.
"""

import copy
import inspect
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn

from heuristics.networks.devices import require_working, seeded, torch_device
from heuristics.networks.model import Architecture, Model
from heuristics.networks.modules import to_arrays
from heuristics.networks.network import Network
from search.domain import Array, Domain
from search.errors import InputError
from search.user_code.errors import user_errors
from search.user_code.fingerprint import fingerprint
from search.user_code.loading import load_function, load_target

_ENTRY = "make_network"
_PROOF = _STATES, _OUTPUTS, _GPU_OUTPUTS = "probe.states", "probe.outputs", "probe.gpu_outputs"
_GPU_ERROR = 0.03
_SPARE_SEED = 2**32 - 1  # for copies, which must not start as a run does; torch keeps 32 bits of a seed


@dataclass(frozen=True, kw_only=True)
class Own(Network):
    """`module` is a callable (cells, values, outputs, **options) that makes a torch module, its dotted name,
    a Python file in which it is named `make_network`, or a torch module."""

    module: Any = None
    options: dict[str, Any] = field(default_factory=dict)

    kind = "own"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.module is None:
            raise InputError(f"model=own needs model.module, a Python file with a function {_ENTRY}")
        try:
            json.dumps(self.options)
        except TypeError as error:
            raise InputError(f"a network's options are stored with the model as JSON: {error}") from error
        try:
            inspect.signature(self._make).bind(1, 1, 1, **self.options)
        except TypeError as error:
            keys = "".join(f", {key}=" for key in self.options)
            raise InputError(f"{self._name} must take (cells, values, outputs{keys}): {error}") from error

    @classmethod
    def of(cls, architecture: Architecture, module: Any = None) -> Self:
        if module is None:
            raise InputError("it holds the weights of your own network: give its code as heuristic.module")
        return cls(module=module, options=architecture.options or {})

    @property
    def code(self) -> Any:
        return self.module

    @cached_property
    def settings(self) -> dict[str, Any]:
        keys = {key: value for key, value in super().settings.items() if key not in ("module", "options")}
        options = {f"options.{key}": value for key, value in self.options.items()}
        return keys | options | {"_code_": fingerprint(self._source)}

    def architecture(self, domain: Domain) -> Architecture:
        return super().architecture(domain)._replace(options=self.options)

    def new_module(
        self, domain: Domain, outputs: int, move_cost: float = 1.0, device: str = "cpu"
    ) -> nn.Module:
        """A model is opened from the weights, so those must say all about the module."""
        module, states = self._new(domain, outputs, device), _probes(domain)
        twin = self._loaded(domain, outputs, to_arrays(module.state_dict()), device)
        if not _agree(_run(module, states), _run(twin, states), exactly=device == "cpu"):
            raise InputError(
                f"a copy of {self._name} with the same weights gives other values: it is random in "
                "evaluation mode, or has a random tensor that needs register_buffer"
            )
        return module

    def proof(self, domain: Domain, module: nn.Module) -> dict[str, Array]:
        states, on_cpu = _probes(domain), next(module.parameters()).is_cpu
        return {_STATES: states, _OUTPUTS if on_cpu else _GPU_OUTPUTS: _run(module, states)}

    def restored(self, domain: Domain, model: Model, device: str = "cpu") -> nn.Module:
        tensors = model.tensors
        module = self._loaded(domain, model.architecture.outputs, tensors, device)
        outputs = tensors[_OUTPUTS if _OUTPUTS in tensors else _GPU_OUTPUTS]
        if not _agree(_run(module, tensors[_STATES]), outputs, device == "cpu" and _OUTPUTS in tensors):
            raise self._not_the_same("it gives other values")
        return module

    def require_same(self, domain: Domain, model: Model, device: str) -> None:
        self.restored(domain, model, device)

    @cached_property
    def _source(self) -> Callable[..., Any]:
        if callable(self.module):
            return self.module
        name, file = str(self.module), Path(str(self.module)).expanduser()
        is_dotted = "." in name and all(map(str.isidentifier, name.split("."))) and file.suffix != ".py"
        return load_target(name) if is_dotted and not file.exists() else load_function(file, _ENTRY)

    @property
    def _make(self) -> Callable[..., Any]:
        source = self._source
        return (lambda cells, values, outputs: source) if isinstance(source, nn.Module) else source

    @property
    def _name(self) -> str:
        return str(self.module) if isinstance(self.module, str | Path) else "the module"

    def _new(self, domain: Domain, outputs: int, device: str) -> nn.Module:
        """On the device, in evaluation mode. It gets int64 states, and must give (count, outputs)."""

        def checked(_: nn.Module, inputs: tuple[Tensor], result: Any) -> Tensor:
            shape, wanted = tuple(getattr(result, "shape", ())), (len(inputs[0]), outputs)
            if wanted not in (shape, (*shape, 1)):
                raise InputError(f"{self._name} returned shape {shape} for {wanted[0]} states, not {wanted}")
            return result.reshape(wanted).float()

        with user_errors(True):
            module = self._make(domain.rules.cells, domain.values, outputs, **self.options)
        if not isinstance(module, nn.Module) or not any(p.requires_grad for p in module.parameters()):
            raise InputError(f"{self._name} must give a torch.nn.Module that has parameters to train")
        try:
            module = copy.deepcopy(module)  # the learner and the labeller must never be one object
        except (RuntimeError, TypeError) as error:
            raise InputError(f"{self._name} cannot be copied: {error}") from error
        module.register_forward_pre_hook(lambda _, inputs: inputs[0].long())
        module.register_forward_hook(checked)
        require_working(where := torch_device(device))
        module.to(where).eval()
        if any(map(nn.parameter.is_lazy, module.parameters())):
            _run(module, _probes(domain))
        for parameter in module.parameters():
            if parameter.dtype == torch.bfloat16:
                raise InputError(f"{self._name} has bfloat16 weights; keep float32, and use torch.autocast")
            parameter.data = parameter.data.contiguous()  # fused Adam pairs it with its gradient by address
        return module

    def _loaded(self, domain: Domain, outputs: int, tensors: Mapping[str, Array], device: str) -> nn.Module:
        with seeded(_SPARE_SEED, torch_device(device)):
            module = self._new(domain, outputs, device)
        weights = {name: torch.from_numpy(t) for name, t in tensors.items() if name not in _PROOF}
        try:
            module.load_state_dict(weights)
        except RuntimeError as error:
            raise self._not_the_same("its parameters have other names or shapes") from error
        return module

    def _not_the_same(self, reason: str) -> InputError:
        return InputError(f"{self._name} is not the network that these weights were trained in: {reason}")


def _probes(domain: Domain) -> Array:
    return domain.random_states(16, np.random.default_rng(0)).astype(np.int64)


def _agree(values: Array, others: Array, exactly: bool) -> bool:
    """A GPU may compute in 16 bits, with errors in proportion to the largest values."""
    slack = 0.0 if exactly else _GPU_ERROR * abs(np.nan_to_num(others)).max()
    return np.allclose(values, others, 1e-3, 1e-3 + slack, equal_nan=True)


def _run(module: nn.Module, states: Array) -> Array:
    with torch.no_grad(), user_errors(True):
        return module(torch.from_numpy(states).to(next(module.parameters()).device)).cpu().numpy().copy()
