"""From Hounsfield units to a network's input, the same in training and in use."""

from collections.abc import Sequence

import torch

from ctaseg.models.spec import Window


def input_channels(hu: torch.Tensor, windows: Sequence[Window], blood_hu: float = 1.0) -> torch.Tensor:
    """One channel for each window, stacked in front of the last three axes."""
    channels = []
    for window in windows:
        scale = blood_hu if window.of_blood else 1.0
        middle, half_width = scale * (window.high + window.low) / 2, scale * (window.high - window.low) / 2
        channels.append(((hu - middle) / half_width).clamp_(-1, 1))
    return torch.stack(channels, dim=-4)
