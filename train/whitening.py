"""Adam on whitened gradients.

The units of a wide layer are alike, so a few directions hold most of its gradient, and Adam learns the others
slowly. Shampoo (Gupta, Koren and Singer, 2018) evens that out with the inverse square root of GᵀG. This does
so for the strongest directions only, which learns as well and costs a small part of a step.
"""

from typing import Any

import torch
from torch import Tensor

_EVERY = 4  # steps between updates of the directions
_NEWS = 0.05  # the weight of such a step in the running mean of GᵀG
_LEAST_SHARE = 1e-4  # of the greatest eigenvalue: no direction is shrunk below that


class WhitenedAdam(torch.optim.Adam):
    """Each matrix with more than twice `rank` columns has its `rank` strongest directions made equal."""

    def __init__(self, params: Any, rank: int, **keys: Any) -> None:
        super().__init__(params, **keys)
        self.rank = rank

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        parameters = (each for group in self.param_groups for each in group["params"])
        wide = [p for p in parameters if p.grad is not None and p.ndim == 2 and p.shape[1] > 2 * self.rank]
        found = [self._whiten(parameter.grad, self.state[parameter]) for parameter in wide]
        super().step()
        for parameter, directions in zip(wide, found, strict=True):
            self.state[parameter] |= directions  # only now, since Adam fills a state only if it is empty

    def _whiten(self, gradient: Tensor, state: dict[str, Tensor]) -> dict[str, Tensor]:
        """In place. Returns the leading eigenvectors and eigenvalues of the mean of GᵀG."""
        if not state:
            start = torch.randn(gradient.shape[1], self.rank, generator=torch.Generator().manual_seed(0))
            state = {"basis": start.to(gradient), "spectrum": gradient.new_zeros(self.rank)}
        basis, spectrum, step = state["basis"], state["spectrum"], int(state.get("step", 0))
        if step % _EVERY == 0:  # one round of subspace iteration
            news = max(1 / (1 + step // _EVERY), _NEWS)
            product = torch.lerp(basis * spectrum, gradient.T @ (gradient @ basis), news)
            basis, spectrum, _ = torch.linalg.svd(product.nan_to_num(), full_matrices=False)
            basis = basis.contiguous()  # as a checkpoint gives it back
        level = spectrum[-1].clamp(min=_LEAST_SHARE * spectrum[0]) + torch.finfo(spectrum.dtype).tiny
        removed = 1 - (level / spectrum.clamp(min=level)).sqrt()
        gradient.addmm_(gradient @ basis * removed, basis.T, alpha=-1)
        return {"basis": basis, "spectrum": spectrum}
