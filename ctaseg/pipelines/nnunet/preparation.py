"""From a scan to an nnU-Net's input, by the rules that it was trained with."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike

from ctaseg.images.volume import Volume
from ctaseg.models.nnunet.plans import axes_affine
from ctaseg.models.spec import StageSpec
from ctaseg.pipelines.resizing import as_tensor, axis_weights, resized_grid, weighted

ANISOTROPY = 3  # beyond this ratio of spacings, the coarse axis is resampled by its own rule


def turned_and_cropped(scan: Volume, options: dict[str, Any]) -> Volume:
    """The axes as the network knows them, without faces that are all zero."""
    turned = scan.oriented_like(axes_affine(options["axes"])[:, [*options["transpose"], 3]])
    if options["offset_hu"] or all(
        np.moveaxis(turned.array, axis, 0)[end].any() for axis in range(3) for end in (0, -1)
    ):
        return turned
    return turned.crop(turned.with_array(turned.array != 0).occupied_box())


def network_input(scan: Volume, spec: StageSpec) -> Volume:
    shape = np.maximum(np.round(scan.spacing / spec.spacing * scan.shape), 1).astype(int).tolist()
    values = _normalised(as_tensor(scan.array).add_(spec.options["offset_hu"]), spec.options["intensity"])
    low, high = values.aminmax()
    matrices = resampling_weights(
        scan.shape, shape, (scan.spacing, spec.spacing), spec.options["input_orders"]
    )
    return resized_grid(scan, shape).with_array(weighted(values, matrices).clamp_(low, high).numpy())


def _normalised(values: torch.Tensor, rule: dict[str, Any]) -> torch.Tensor:
    if rule["scheme"] == "ct":
        return values.clamp_(rule["low"], rule["high"]).sub_(rule["mean"]).div_(rule["deviation"])
    if rule["scheme"] == "z-score":
        deviation, mean = torch.std_mean(values)
        return values.sub_(mean).div_(deviation)
    return values


def resampling_weights(
    shape: Sequence[int], new_shape: Sequence[int], spacings: Sequence[ArrayLike], orders: Sequence[int]
) -> list[np.ndarray]:
    """`spacings` are the old and the new; `orders` are the splines' in general and for a lone coarse axis."""
    rounded = np.array(spacings, float).round(5)
    uneven = next((s for s in rounded if s.max() / s.min() > ANISOTROPY), np.ones(3))
    coarse = uneven == uneven.max()
    return [
        axis_weights(size, new_size, orders[bool(is_coarse and coarse.sum() == 1)])
        for size, new_size, is_coarse in zip(shape, new_shape, coarse, strict=True)
    ]
