"""The U-Net of the bundled models, shaped for CPUs."""

from collections.abc import Sequence
from math import prod

import torch
from torch import nn


def _conv(channels_in: int, channels_out: int, kernel: Sequence[int]) -> list[nn.Module]:
    size = (kernel[0], kernel[1], kernel[2])
    padding = (size[0] // 2, size[1] // 2, size[2] // 2)
    convolution = nn.Conv3d(channels_in, channels_out, size, padding=padding, bias=False)
    return [convolution, nn.BatchNorm3d(channels_out), nn.ReLU(inplace=True)]


def fold_blocks(x: torch.Tensor, block: Sequence[int]) -> torch.Tensor:
    """Move each block of voxels into the channels."""
    (n, c, d, h, w), (p, q, r) = x.shape, block
    blocks = x.permute(0, 2, 3, 4, 1).reshape(n, d // p, p, h // q, q, w // r, r, c)
    return blocks.permute(0, 1, 3, 5, 2, 4, 6, 7).flatten(4).permute(0, 4, 1, 2, 3)


def unfold_blocks(x: torch.Tensor, block: Sequence[int]) -> torch.Tensor:
    """The inverse of `fold_blocks`."""
    (n, _, d, h, w), (p, q, r) = x.shape, block
    blocks = x.permute(0, 2, 3, 4, 1).reshape(n, d, h, w, p, q, r, -1).permute(0, 1, 4, 2, 5, 3, 6, 7)
    return blocks.reshape(n, d * p, h * q, w * r, -1).permute(0, 4, 1, 2, 3)


class UNet(nn.Module):
    """A U-Net that changes resolution by folding voxels into channels, and adds its skips.

    Level i works on blocks of `strides[i]` voxels of the level above, the first on blocks of the input.
    A first stride above 1 keeps every input and output voxel but spares the narrow full-size layers,
    in which a CPU waits for memory.
    """

    def __init__(
        self,
        channels_in: int,
        classes: int,
        widths: Sequence[int],
        strides: Sequence[Sequence[int]],
        kernels: Sequence[Sequence[int]],
    ) -> None:
        super().__init__()
        self.strides = [tuple(stride) for stride in strides]
        self.size_multiple = tuple(prod(axis) for axis in zip(*self.strides, strict=True))
        self.down, self.widen, self.up = nn.ModuleList(), nn.ModuleList(), nn.ModuleList()
        above = channels_in
        for level, (width, stride, kernel) in enumerate(zip(widths, strides, kernels, strict=True)):
            entry = _conv(above * prod(stride), width, (1, 1, 1) if level else kernel)
            second = _conv(width, width, kernel) if level > 1 else []
            self.down.append(nn.Sequential(*entry, *_conv(width, width, kernel), *second))
            if level:
                self.widen.append(nn.Conv3d(width, above * prod(stride), 1, bias=False))
                self.up.append(nn.Sequential(*_conv(above, above, kernels[level - 1])))
            above = width
        self.head = nn.Conv3d(widths[0], classes * prod(strides[0]), 1)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        skips = []
        for stride, down in zip(self.strides, self.down, strict=True):
            x = down(fold_blocks(x, stride))
            skips.append(x)
        for level in reversed(range(len(self.up))):
            x = self.up[level](skips[level] + unfold_blocks(self.widen[level](x), self.strides[level + 1]))
        return unfold_blocks(self.head(x), self.strides[0])
