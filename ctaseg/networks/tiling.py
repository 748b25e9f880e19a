"""Covering a volume with overlapping tiles, and blending what a network says about them."""

from collections.abc import Callable, Sequence
from itertools import product
from math import ceil

import numpy as np
import torch
from torch.nn.functional import pad

from ctaseg.images.volume import Box
from ctaseg.progress import Progress


def tile_boxes(shape: Sequence[int], tile: Sequence[int], overlap: float) -> list[Box]:
    """The fewest evenly spread tiles that overlap by at least this share."""
    spans = []
    for size, edge in zip(shape, tile, strict=True):
        count = ceil(max(size - edge, 0) / (edge * (1 - overlap))) + 1
        starts = np.linspace(0, max(size - edge, 0), count).round().astype(int).tolist()
        spans.append([slice(start, start + edge) for start in starts])
    return list(product(*spans))


def blending_weights(tile: Sequence[int]) -> torch.Tensor:
    """A Gaussian bell, since a network knows least at a tile's faces."""
    a, b, c = (torch.exp(-0.5 * ((torch.arange(n) - n // 2) / (n / 8)) ** 2) for n in tile)
    return a[:, None, None] * b[:, None] * c


def tiled_logits(
    network: Callable[[torch.Tensor], torch.Tensor],
    inputs: torch.Tensor,
    tile: Sequence[int],
    *,
    overlap: float,
    batch: int,
    progress: Progress,
) -> torch.Tensor:
    """Blended logits for [channels, z, y, x] inputs."""
    shape = inputs.shape[1:]
    missing = [max(edge - size, 0) for size, edge in zip(shape, tile, strict=True)]
    if any(missing):
        inputs = pad(inputs, [side for n in reversed(missing) for side in (0, n)], mode="replicate")
    boxes = tile_boxes(inputs.shape[1:], tile, overlap)
    if len(boxes) == 1:
        total = network(inputs[None])[0]
        progress.report(1.0)
    else:
        total = _blend(network, inputs, boxes, batch, progress)
    return total[:, : shape[0], : shape[1], : shape[2]]


def _blend(
    network: Callable[[torch.Tensor], torch.Tensor],
    inputs: torch.Tensor,
    boxes: list[Box],
    batch: int,
    progress: Progress,
) -> torch.Tensor:
    bell = blending_weights([span.stop - span.start for span in boxes[0]]).to(inputs.device)
    weights, total = torch.zeros_like(inputs[0]), torch.empty(0)
    for group in progress.track([boxes[i : i + batch] for i in range(0, len(boxes), batch)]):
        logits = network(torch.stack([inputs[:, *box] for box in group]))
        if not total.numel():
            total = logits.new_zeros(logits.shape[1], *weights.shape)
        for box, piece in zip(group, logits, strict=True):
            total[:, *box].addcmul_(piece, bell)
            weights[box] += bell
    return total.div_(weights)
