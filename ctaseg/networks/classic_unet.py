"""The U-Net with joined skips, as nnU-Net and the two papers' baselines build it."""

from collections.abc import Sequence
from math import prod

import torch
from torch import nn

Triple = Sequence[int]
_UNIT = (1, 1, 1)


def _normed_conv(channels_in: int, width: int, kernel: Triple, stride: Triple, norm: str) -> list[nn.Module]:
    a, b, c = kernel
    steps, padding = (stride[0], stride[1], stride[2]), ((a - 1) // 2, (b - 1) // 2, (c - 1) // 2)
    # An instance norm takes any bias out again. As a group norm it has a channels-last kernel.
    convolution = nn.Conv3d(channels_in, width, (a, b, c), steps, padding, bias=norm != "instance")
    if norm == "none":
        return [convolution]
    return [convolution, nn.GroupNorm(width, width) if norm == "instance" else nn.BatchNorm3d(width)]


class _Residual(nn.Module):
    def __init__(self, channels_in: int, width: int, kernel: Triple, stride: Triple, norm: str) -> None:
        super().__init__()
        self.first = nn.Sequential(
            *_normed_conv(channels_in, width, kernel, stride, norm), nn.LeakyReLU(inplace=True)
        )
        self.second = nn.Sequential(*_normed_conv(width, width, kernel, _UNIT, norm))
        self.shrink = nn.AvgPool3d((stride[0], stride[1], stride[2])) if prod(stride) > 1 else nn.Identity()
        self.project = nn.Sequential(
            *(_normed_conv(channels_in, width, _UNIT, _UNIT, norm) * (channels_in != width))
        )

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        # The CPU has no 3D average pooling in half precision.
        skip = x if isinstance(self.shrink, nn.Identity) else self.shrink(x.float()).to(x.dtype)
        return nn.functional.leaky_relu(self.second(self.first(x)) + self.project(skip), inplace=True)


class ClassicUNet(nn.Module):
    """Level i has `blocks[i]` convolutions or residual blocks, and is reached by `strides[i]`.

    `pooled` goes down by max pooling instead of strided convolutions. `norm` is instance, batch or none.
    `up_blocks` counts the decoder's convolutions, deepest level first.
    """

    def __init__(
        self,
        classes: int,
        widths: Sequence[int],
        kernels: Sequence[Triple],
        strides: Sequence[Triple],
        blocks: Sequence[int],
        up_blocks: Sequence[int],
        norm: str = "instance",
        residual: bool = False,
        pooled: bool = False,
        slope: float = 0.01,
    ) -> None:
        super().__init__()
        self.size_multiple = tuple(prod(axis) for axis in zip(*strides, strict=True))

        def plain(channels_in: int, width: int, kernel: Triple, stride: Triple, norm: str) -> nn.Module:
            return nn.Sequential(
                *_normed_conv(channels_in, width, kernel, stride, norm), nn.LeakyReLU(slope, True)
            )

        self.stem = plain(1, widths[0], kernels[0], _UNIT, norm) if residual else nn.Identity()
        self.down, self.widen, self.up = nn.ModuleList(), nn.ModuleList(), nn.ModuleList()
        above, block = (widths[0], _Residual) if residual else (1, plain)
        for width, kernel, stride, count in zip(widths, kernels, strides, blocks, strict=True):
            pool = [nn.MaxPool3d(tuple(stride))] if pooled and prod(stride) > 1 else []
            entry = block(above, width, kernel, _UNIT if pooled else stride, norm)
            rest = [block(width, width, kernel, _UNIT, norm) for _ in range(count - 1)]
            self.down.append(nn.Sequential(*pool, entry, *rest))
            above = width
        for level, count in zip(reversed(range(len(widths) - 1)), up_blocks, strict=True):
            width, (a, b, c) = widths[level], strides[level + 1]
            self.widen.append(nn.ConvTranspose3d(widths[level + 1], width, (a, b, c), (a, b, c)))
            inputs = [2 * width] + [width] * (count - 1)
            self.up.append(nn.Sequential(*(plain(n, width, kernels[level], _UNIT, norm) for n in inputs)))
        self.head = nn.Conv3d(widths[0], classes, 1)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        skips = [self.stem(x)]
        for down in self.down:
            skips.append(down(skips[-1]))
        x = skips.pop()
        for widen, up in zip(self.widen, self.up, strict=True):
            x = up(torch.cat([widen(x), skips.pop()], 1))
        return self.head(x)
