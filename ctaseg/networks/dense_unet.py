"""The 3D Dense-U-Net of Pan et al. 2021, after Kolařík et al. 2019."""

from collections.abc import Sequence

import torch
from torch import nn

from ctaseg.networks.unet import fold_blocks, unfold_blocks

PAPER_WIDTHS = (32, 64, 128, 256, 512)


def _conv(channels_in: int, width: int, normalised: bool) -> nn.Sequential:
    convolution = nn.Conv3d(channels_in, width, 3, padding=1, bias=not normalised)
    norm = [nn.BatchNorm3d(width)] if normalised else []
    return nn.Sequential(convolution, *norm, nn.ReLU(inplace=True))


class DenseBlock(nn.Module):
    """Two convolutions, of which the second sees the input again. Returns only the new channels."""

    def __init__(self, channels_in: int, width: int, normalised: bool) -> None:
        super().__init__()
        self.first = _conv(channels_in, width, normalised)
        self.second = _conv(channels_in + width, width, normalised)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return self.second(torch.cat([x, self.first(x)], 1))


class DenseUNet(nn.Module):
    """With no arguments, the paper's network.

    `normalised` adds batch norm, with which it learns in far fewer steps. `fold` moves blocks of that
    many voxels a side into the channels, so that no layer runs at full size and no voxel is lost.
    """

    def __init__(
        self,
        channels_in: int = 1,
        classes: int = 1,
        widths: Sequence[int] = PAPER_WIDTHS,
        normalised: bool = False,
        fold: int = 1,
    ) -> None:
        super().__init__()
        self.block = (fold,) * 3
        self.size_multiple = (fold * 2 ** (len(widths) - 1),) * 3
        self.down, self.widen, self.up = nn.ModuleList(), nn.ModuleList(), nn.ModuleList()
        channels = channels_in * fold**3
        for width in widths:
            self.down.append(DenseBlock(channels, width, normalised))
            channels += width
        skips = [*widths[:-2], channels - widths[-1]]
        for width, skip in zip(reversed(widths[:-1]), reversed(skips), strict=True):
            self.widen.append(nn.ConvTranspose3d(channels, width, 2, stride=2))
            self.up.append(DenseBlock(width + skip, width, normalised))
            channels = 2 * width + skip
        self.head = nn.Conv3d(channels, classes * fold**3, 1)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        x = fold_blocks(x, self.block)
        skips = []
        for level, down in enumerate(self.down[:-1], start=1):
            new = down(x)
            x = torch.cat([x, new], 1)
            skips.append(x if level == len(self.up) else new)  # only the deepest skip is the whole output
            x = nn.functional.max_pool3d(x, 2)
        x = torch.cat([x, self.down[-1](x)], 1)
        for widen, up in zip(self.widen, self.up, strict=True):
            x = torch.cat([widen(x), skips.pop()], 1)
            x = torch.cat([x, up(x)], 1)
        return unfold_blocks(self.head(x), self.block)
