"""Losses of logits [n, classes, z, y, x] against integer targets [n, z, y, x]."""

import torch


def dice_cross_entropy(logits: torch.Tensor, target: torch.Tensor) -> torch.Tensor:
    """Cross-entropy plus the foreground classes' soft Dice over the batch."""
    classes = logits.shape[1]
    # One row for each class: a CPU reduces along long rows many times faster than across short ones.
    log_chances = logits.movedim(1, 0).reshape(classes, -1).contiguous().float().log_softmax(0)
    truth = (target.reshape(1, -1) == torch.arange(classes, device=target.device)[:, None]).float()
    chances, smoothing = log_chances[1:].exp(), truth.shape[1] * 1e-3
    overlap = (chances * truth[1:]).sum(1)
    dice = (2 * overlap + smoothing) / (chances.sum(1) + truth[1:].sum(1) + smoothing)
    return 1 - dice.mean() - 3 * torch.dot(log_chances.flatten(), truth.flatten()) / truth.shape[1]
