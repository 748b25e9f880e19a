"""Focal loss (Lin et al. 2017), and the loss for thin vessels that is built on it."""

import torch

ALPHA, GAMMA = 0.6, 2.0  # as Pan et al. 2021 set them
UNSURE = 255  # in a target: a voxel that may be anything


def _log_chances(logits: torch.Tensor) -> torch.Tensor:
    """One row for each class. A lone channel is the foreground's logit."""
    rows = logits.movedim(1, 0).reshape(logits.shape[1], -1).contiguous().float()
    return (torch.cat([torch.zeros_like(rows), rows]) if len(rows) == 1 else rows).log_softmax(0)


def _focal(log_chances: torch.Tensor, target: torch.Tensor, alpha: float, gamma: float) -> torch.Tensor:
    log_right = log_chances.gather(0, target[None].long())[0]
    return -torch.where(target > 0, alpha, 1 - alpha) * (1 - log_right.exp()) ** gamma * log_right


def focal_loss(
    logits: torch.Tensor, target: torch.Tensor, alpha: float = ALPHA, gamma: float = GAMMA
) -> torch.Tensor:
    """Of logits [n, classes, z, y, x] against integer targets. `alpha` weighs all classes but the first."""
    return _focal(_log_chances(logits), target.flatten(), alpha, gamma).mean()


def vessel_loss(logits: torch.Tensor, target: torch.Tensor) -> torch.Tensor:
    """Focal loss, the Dice of class 1, and its recall along the axes, which counts a twig like a trunk.

    The target is [n, 2, z, y, x]: the classes or `UNSURE`, and a mask of the vessels' axes.
    """
    log_chances, classes, axes = _log_chances(logits), target[:, 0].flatten(), target[:, 1].flatten().float()
    sure = classes != UNSURE
    chances, truth = log_chances[1].exp() * sure, (classes == 1).float()
    dice = (2 * chances @ truth + 100) / (chances.sum() + truth.sum() + 100)
    missed = (1 - chances) @ axes / (axes.sum() + 20)
    return 60 * (_focal(log_chances, classes * sure, ALPHA, GAMMA) * sure).mean() + 1 - dice + 0.3 * missed
