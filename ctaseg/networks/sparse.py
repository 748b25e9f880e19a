"""Convolutions at a few chosen voxels, for layers whose output matters only along the vessels."""

from collections.abc import Iterable
from typing import cast

import torch
from torch import nn
from torch.nn.functional import linear, pad

_CPU_CHUNK, _GPU_CHUNK = 1024, 32768  # voxels at a time: a CPU's cache holds their neighbourhoods


def with_neighbours(mask: torch.Tensor) -> torch.Tensor:
    """A mask [n, z, y, x] grown by a voxel, across edges and corners too."""
    for axis in (1, 2, 3):
        before, rest = mask, mask.shape[axis] - 1
        mask = before.clone()
        mask.narrow(axis, 1, rest).logical_or_(before.narrow(axis, 0, rest))
        mask.narrow(axis, 0, rest).logical_or_(before.narrow(axis, 1, rest))
    return mask


def convolved_at(
    layers: nn.Sequential, values: torch.Tensor, held: torch.Tensor, wanted: torch.Tensor
) -> torch.Tensor:
    """A 3 x 3 x 3 convolution and the pointwise layers after it, as [wanted voxels, channels].

    `values` has a row for each voxel of the mask `held`. All other voxels count as zeros.
    """
    convolution, *pointwise = cast(Iterable[nn.Conv3d], layers)
    source, weight = pad(values, (0, 0, 1, 0)), convolution.weight.movedim(1, -1).flatten(1)
    chunks = _neighbours(held, wanted).split(_CPU_CHUNK if values.is_cpu else _GPU_CHUNK)
    gathered = (source.index_select(0, chunk.flatten()).view(-1, weight.shape[1]) for chunk in chunks)
    result = torch.cat([linear(around, weight, convolution.bias) for around in gathered])
    return nn.Sequential(*pointwise)(result[..., None, None, None]).flatten(1)


def _neighbours(held: torch.Tensor, wanted: torch.Tensor) -> torch.Tensor:
    """[wanted voxels, 27]: which of the held voxels each neighbour is, from 1; or 0."""
    numbers = pad(held.flatten().cumsum(0).view_as(held) * held, [1] * 6)
    steps = torch.arange(-1, 2, device=held.device)
    around = (steps[:, None, None] * numbers.shape[2] + steps[:, None]) * numbers.shape[3] + steps
    return numbers.flatten()[pad(wanted, [1] * 6).flatten().nonzero() + around.flatten()]
