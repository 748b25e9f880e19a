"""Muon for convolutions (Jordan et al. 2024), with AdamW for the rest. torch's own takes only matrices."""

from collections.abc import Iterable

import torch
from torch import nn

from ctaseg.networks.device import fastest_dtype

WEIGHT_DECAY = 0.03


def _orthogonalised(matrix: torch.Tensor) -> torch.Tensor:
    """Push all singular values towards 1, by Newton-Schulz iteration."""
    tall = matrix.shape[0] > matrix.shape[1]
    x = (matrix.T if tall else matrix) / (matrix.norm() + 1e-7)
    x = x.to(fastest_dtype(x.device))
    for _ in range(5):
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x.T if tall else x


class Muon(torch.optim.Optimizer):
    """Steps are scaled to AdamW's size, so that both take the same learning rate."""

    def __init__(self, parameters: Iterable[nn.Parameter], lr: float, momentum: float = 0.93) -> None:
        super().__init__(parameters, {"lr": lr, "momentum": momentum})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for weight in group["params"]:
                velocity = self.state[weight].setdefault("velocity", torch.zeros_like(weight))
                velocity.lerp_(weight.grad, 1 - group["momentum"])
                ahead = weight.grad.lerp(velocity, group["momentum"]).movedim(1, -1)
                matrix = _orthogonalised(ahead.flatten(1))
                update = matrix.reshape(ahead.shape).movedim(-1, 1)
                weight.mul_(1 - group["lr"] * WEIGHT_DECAY)
                weight.add_(update, alpha=-group["lr"] * 0.2 * max(matrix.shape) ** 0.5)


def build_optimisers(network: nn.Module, kind: str, rate: float) -> list[torch.optim.Optimizer]:
    if kind == "adam":
        return [torch.optim.Adam(network.parameters(), rate)]
    hidden: list[nn.Parameter] = []
    rest: list[nn.Parameter] = []
    for name, parameter in network.named_parameters():
        (hidden if parameter.ndim > 1 and not name.startswith("head") else rest).append(parameter)
    return [Muon(hidden, rate), torch.optim.AdamW(rest, rate, weight_decay=0.0)]


def rate_factor(kind: str, step: int, steps: int) -> float:
    """Warm up, hold, then fall over the second half; so a run can be lengthened until its middle."""
    if kind == "adam":
        return 1.0
    return min((step + 1) / min(100, steps / 10 + 1), 1.0, 2 * (1 - step / steps))
