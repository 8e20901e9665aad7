"""A user's own torch module as the network.

A model stores its weights and never its code, nor where that was: whoever opens it names the code again. To
tell whether it is the same code, the model also stores what the network made of a few states.
"""

import ast
import copy
import hashlib
import inspect
import textwrap
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from heuristics.networks.modules import seeded
from search.domain import Array, Domain
from search.errors import InputError
from search.user_code.errors import user_errors
from search.user_code.loading import load_function

_ENTRY = "make_network"
_STATES, _OUTPUTS = "probe.states", "probe.outputs"
_SPARE_SEED = 2**32 - 1  # for copies, which must not start as a run does; torch keeps 32 bits of a seed


class OwnNetwork:
    """`source` is a module, a callable (cells, values, outputs, **options) that makes one, or a Python file
    in which that callable is named `make_network`."""

    def __init__(self, source: Any, options: Mapping[str, Any]) -> None:
        self._source, self._options = source, options
        self._make: Callable[..., Any]
        if isinstance(source, nn.Module):
            self._make = lambda cells, values, outputs: source
        elif callable(source):
            self._make = source
        else:
            self._make = load_function(Path(str(source)).expanduser(), _ENTRY)
        self._name = str(source) if isinstance(source, str | Path) else "the module"
        try:
            inspect.signature(self._make).bind(1, 1, 1, **options)
        except TypeError as error:
            keys = "".join(f", {key}=" for key in options)
            raise InputError(f"{self._name} must take (cells, values, outputs{keys}): {error}") from error

    def new(self, domain: Domain, outputs: int) -> nn.Module:
        """It is given int64 states, and its result is checked to be (count, outputs)."""

        def checked(_: nn.Module, inputs: tuple[Tensor], result: Any) -> Tensor:
            shape, wanted = tuple(getattr(result, "shape", ())), (len(inputs[0]), outputs)
            if wanted not in (shape, (*shape, 1)):
                raise InputError(f"{self._name} returned shape {shape} for {wanted[0]} states, not {wanted}")
            return result.reshape(wanted).float()

        with user_errors(True):
            module = self._make(domain.rules.cells, domain.values, outputs, **self._options)
        if not isinstance(module, nn.Module) or not any(p.requires_grad for p in module.parameters()):
            raise InputError(f"{self._name} must give a torch.nn.Module that has parameters to train")
        try:
            module = copy.deepcopy(module)  # the learner and the labeller must never be one object
        except (RuntimeError, TypeError) as error:
            raise InputError(f"{self._name} cannot be copied: {error}") from error
        module.register_forward_pre_hook(lambda _, inputs: inputs[0].long())
        module.register_forward_hook(checked)
        if any(map(nn.parameter.is_lazy, module.parameters())):
            _run(module.eval(), _probes(domain))
        for parameter in module.parameters():
            if parameter.dtype == torch.bfloat16:
                raise InputError(f"{self._name} has bfloat16 weights; keep float32, and use torch.autocast")
            parameter.data = parameter.data.contiguous()  # fused Adam pairs it with its gradient by address
        return module

    def fingerprint(self, domain: Domain, outputs: int) -> str:
        """Of its layers, the code of their classes, and the weights that a ready-made module starts with."""
        with seeded(_SPARE_SEED):
            module = self.new(domain, outputs)
        digest = hashlib.sha256(repr([repr(module), *_methods(module)]).encode())
        for name, tensor in module.state_dict().items():
            digest.update(f"{name}{tuple(tensor.shape)}".encode())
            if isinstance(self._source, nn.Module):
                digest.update(tensor.cpu().numpy().tobytes())
        return digest.hexdigest()[:16]

    def probed(self, domain: Domain, outputs: int, tensors: Mapping[str, Array]) -> dict[str, Array]:
        """The weights, and the record that `restored` checks."""
        states = _probes(domain)
        return {**tensors, _STATES: states, _OUTPUTS: _run(self._loaded(domain, outputs, tensors), states)}

    def require_restorable(self, domain: Domain, outputs: int, module: nn.Module) -> None:
        """Labels come from a copy that is made from the weights, so those must say all about `module`."""
        states = _probes(domain)
        values = _run(module.cpu().eval(), states)
        tensors = {name: tensor.numpy() for name, tensor in module.state_dict().items()}
        if not _agree(values, _run(self._loaded(domain, outputs, tensors), states)):
            raise InputError(
                f"a copy of {self._name} with the same weights gives other values: it is random in "
                "evaluation mode, or has a random tensor that needs register_buffer"
            )

    def restored(self, domain: Domain, outputs: int, tensors: Mapping[str, Array]) -> nn.Module:
        module = self._loaded(domain, outputs, tensors)
        if not _agree(_run(module, tensors[_STATES]), tensors[_OUTPUTS]):
            raise self._not_the_same("it gives other values")
        return module

    def _loaded(self, domain: Domain, outputs: int, tensors: Mapping[str, Array]) -> nn.Module:
        with seeded(_SPARE_SEED):
            module = self.new(domain, outputs).cpu().eval()
        weights = {
            name: torch.from_numpy(t) for name, t in tensors.items() if name not in (_STATES, _OUTPUTS)
        }
        try:
            module.load_state_dict(weights)
        except RuntimeError as error:
            raise self._not_the_same("its parameters have other names or shapes") from error
        return module

    def _not_the_same(self, reason: str) -> InputError:
        return InputError(f"{self._name} is not the network that these weights were trained in: {reason}")


def _probes(domain: Domain) -> Array:
    return domain.random_states(16, np.random.default_rng(0)).astype(np.int64)


def _agree(values: Array, others: Array) -> bool:
    return np.allclose(values, others, 1e-3, 1e-3, equal_nan=True)


def _run(module: nn.Module, states: Array) -> Array:
    with torch.no_grad(), user_errors(True):
        return module(torch.from_numpy(states)).numpy().copy()


def _methods(module: nn.Module) -> Iterator[str]:
    """Of the classes that are not torch's, without comments or layout."""
    for kind in dict.fromkeys(base for part in module.modules() for base in type(part).__mro__):
        if kind.__module__.partition(".")[0] != "torch":
            for method in filter(inspect.isfunction, vars(kind).values()):
                try:
                    yield ast.unparse(ast.parse(textwrap.dedent(inspect.getsource(method))))
                except (OSError, SyntaxError):  # typed at a prompt
                    yield repr((method.__code__.co_code, method.__code__.co_names))
