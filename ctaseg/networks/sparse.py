"""Convolutions at a few chosen voxels, for layers whose output matters only along the vessels."""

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


class Voxels:
    """Features [n, channels, z, y, x] as one row for each voxel, within a border of zeros."""

    def __init__(self, features: torch.Tensor, spare_channels: int) -> None:
        self.rows = pad(features.movedim(1, -1), (0, spare_channels, *[1] * 6)).flatten(0, 3)
        height, width = (size + 2 for size in features.shape[-2:])
        steps = torch.arange(-1, 2, device=features.device)
        self._around = ((steps[:, None, None] * height + steps[:, None]) * width + steps).flatten()

    @staticmethod
    def rows_of(mask: torch.Tensor) -> torch.Tensor:
        return pad(mask, [1] * 6).flatten().nonzero()[:, 0]

    def convolved(self, layers: nn.Sequential, rows: torch.Tensor) -> torch.Tensor:
        """[rows, channels] from a 3 x 3 x 3 convolution of the first channels, and the layers after it."""
        convolution, *pointwise = layers
        assert isinstance(convolution, nn.Conv3d)
        source, weight = self.rows[:, : convolution.in_channels], convolution.weight.movedim(1, -1).flatten(1)
        chunks = (rows[:, None] + self._around).split(_CPU_CHUNK if rows.is_cpu else _GPU_CHUNK)
        gathered = (source.index_select(0, chunk.flatten()).view(-1, weight.shape[1]) for chunk in chunks)
        values = torch.cat([linear(around, weight, convolution.bias) for around in gathered])
        return nn.Sequential(*pointwise)(values[..., None, None, None]).flatten(1)
