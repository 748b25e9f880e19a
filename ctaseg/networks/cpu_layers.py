"""Quicker ways to the same convolutions, for CPUs that compute in float32."""

import torch
from torch import nn
from torch.nn.functional import conv2d, linear, pad

# Winograd's F(4, 3) (Lavin and Gray 2016): four slices of output from six products, instead of twelve.
_FROM_SLICES = torch.tensor(
    [
        [4.0, 0, -5, 0, 1, 0],
        [0, -4, -4, 1, 1, 0],
        [0, 4, -4, -1, 1, 0],
        [0, -2, -1, 2, 1, 0],
        [0, 2, -1, -2, 1, 0],
        [0, 4, 0, -5, 0, 1],
    ]
)
_FROM_KERNEL = torch.tensor([[6, 0, 0], [-4, -4, -4], [-4, 4, -4], [1, 2, 4], [1, -2, 4], [0, 0, 24]]) / 24
_TO_SLICES = torch.tensor(
    [[1.0, 1, 1, 1, 1, 0], [0, 1, -1, 2, -2, 0], [0, 1, 1, 4, 4, 0], [0, 1, -1, 8, -8, 1]]
)
_WHOLE_IN_ALL_SLICES = 1  # the product that can carry the bias
_LEAST_CHANNELS = 16  # with fewer, the transforms cost more than they save
_CHUNK = 1 << 21  # values at a time, so that a large tile is not held several times over


class WinogradConv(nn.Module):
    """A 3 x 3 x 3 convolution as 2D ones of mixed slices, with half the multiplications."""

    def __init__(self, convolution: nn.Conv3d) -> None:
        super().__init__()
        self.weight, self.bias = convolution.weight, convolution.bias
        kernels = torch.einsum("pz,oizyx->poiyx", _FROM_KERNEL, self.weight)
        self._kernels = [kernel.contiguous(memory_format=torch.channels_last) for kernel in kernels]

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        count, channels, depth, height, width = x.shape
        slices = pad(x.movedim(1, -1).flatten(2), (0, 0, 1, 1 + -depth % 4))
        windows = slices.unfold(1, 6, 4).mT.flatten(0, 1)
        result = x.new_empty(len(windows), 4, height * width * len(self.weight))
        step = max(_CHUNK // windows[0].numel(), 1)
        for part, into in zip(windows.split(step), result.split(step), strict=True):
            mixed = (_FROM_SLICES @ part).view(-1, 6, height, width, channels).movedim(-1, 2)
            products = [
                conv2d(
                    mixed[:, index], kernel, self.bias if index == _WHOLE_IN_ALL_SLICES else None, padding=1
                )
                for index, kernel in enumerate(self._kernels)
            ]
            stacked = torch.stack([product.movedim(1, -1).flatten(1) for product in products], 1)
            torch.matmul(_TO_SLICES, stacked, out=into)
        return result.view(count, -1, height, width, len(self.weight))[:, :depth].movedim(-1, 1)


class PointwiseConv(nn.Module):
    """A 1 x 1 x 1 convolution as one product of matrices; torch's own first reorders its input."""

    def __init__(self, convolution: nn.Conv3d) -> None:
        super().__init__()
        self.weight, self.bias = convolution.weight, convolution.bias

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return linear(x.movedim(1, -1), self.weight.flatten(1), self.bias).movedim(-1, 1)


def use_cpu_layers(network: nn.Module) -> None:
    """For inference only."""
    for name, layer in list(network.named_modules()):
        if isinstance(layer, nn.Conv3d) and layer.stride == (1, 1, 1):
            if layer.kernel_size == (1, 1, 1):
                network.set_submodule(name, PointwiseConv(layer))
            elif layer.kernel_size == (3, 3, 3) and layer.in_channels >= _LEAST_CHANNELS:
                network.set_submodule(name, WinogradConv(layer))
