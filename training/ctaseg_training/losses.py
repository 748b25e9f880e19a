"""Losses of logits [n, classes, z, y, x] against integer targets [n, z, y, x]."""

import torch
from torch.nn.functional import binary_cross_entropy_with_logits

from ctaseg.labels import Lumen
from ctaseg.pipelines.dissection.straighten import FLAP_LOGIT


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


def by_its_size(logits: torch.Tensor, truth: torch.Tensor, least_voxels: int) -> torch.Tensor:
    """Binary cross-entropy of [n, z, y, x], as a share of what each sample holds or is thought to hold.

    To miss a small thing, or to make one up, then costs as much as for a large one.
    """
    logits, truth = logits.flatten(1), truth.flatten(1).float()
    sizes = torch.maximum(truth.sum(1), logits.detach().sigmoid().sum(1)) + least_voxels
    return (binary_cross_entropy_with_logits(logits, truth, reduction="none").sum(1) / sizes).mean()


def lumens_and_flap(logits: torch.Tensor, target: torch.Tensor) -> torch.Tensor:
    """`dice_cross_entropy`, and a term each for finding the false lumen and the flap.

    Where both lumens are equally bright, their labels alone give no reason to look for the flap.
    The last channel marks it.
    """
    true, false = target == Lumen.TRUE, target >= Lumen.FALSE
    flap = torch.zeros_like(true)
    for axis in (-1, -2):
        meeting = (true & false.roll(1, axis)) | (false & true.roll(1, axis))
        flap |= meeting | meeting.roll(-1, axis)
    channels = logits.movedim(1, 0).contiguous().float()
    odds_of_false = torch.logaddexp(*channels[2:4]) - torch.logaddexp(*channels[:2])
    return (
        dice_cross_entropy(channels[:-1].movedim(0, 1), target)
        + by_its_size(odds_of_false, false, least_voxels=400)
        + 0.5 * by_its_size(channels[-1] + FLAP_LOGIT, flap, least_voxels=200)
    )
