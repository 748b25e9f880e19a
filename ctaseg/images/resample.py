"""Moving voxels between grids, and reading them at points."""

from itertools import product

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from ctaseg.images.volume import Volume, no_voxels

AIR_HU = -1000.0
_SLAB_VOXELS = 1 << 21  # ITK copies what it is given and what it gives back, so it gets little at a time


def sample(
    volume: Volume, points: ArrayLike, *, order: int = 1, outside: float | None = AIR_HU
) -> np.ndarray:
    """Values at LPS points of shape [..., 3]: interpolated (order 1) or nearest (order 0, for labels).

    With `outside` None, points beyond the volume take the values of its faces.
    """
    indices = np.moveaxis(volume.to_index(points), -1, 0)
    output = np.float32 if order else volume.array.dtype
    values = ndimage.map_coordinates(volume.array, indices, output, order=order, mode="nearest")
    if outside is not None:
        for along, size in zip(indices, volume.shape, strict=True):
            values[(along < -0.5) | (along > size - 0.5)] = outside
    return values


def corners(volume: Volume) -> np.ndarray:
    """The eight outer corners in LPS."""
    return volume.to_lps(list(product(*((-0.5, size - 0.5) for size in volume.shape))))


def axial_grid(points: ArrayLike, spacing: ArrayLike, margin_mm: float = 0.0) -> Volume:
    """An empty volume in the standard orientation that spans these LPS points."""
    flat = np.reshape(points, (-1, 3))
    low, high = flat.min(axis=0) - margin_mm, flat.max(axis=0) + margin_mm
    steps = np.broadcast_to(np.asarray(spacing, float), 3)[::-1]
    counts = np.maximum(np.round((high - low) / steps - 1e-3), 1).astype(int)
    origin = (low + high - (counts - 1) * steps) / 2
    return Volume.axial(no_voxels(counts[::-1]), spacing, origin)


def binned(volume: Volume, spacing: ArrayLike) -> Volume:
    """Means of whole blocks of voxels that are no larger than `spacing`. Shrinks without aliasing."""
    array, affine = volume.array, volume.affine.copy()
    factors = np.clip(np.floor(np.asarray(spacing) / volume.spacing + 0.05), 1, volume.shape).astype(int)
    for axis, factor in enumerate(factors):
        if factor == 1:
            continue
        layers = np.moveaxis(array, axis, 0)[: array.shape[axis] // factor * factor]
        total = layers[::factor].astype(np.float32)
        for offset in range(1, factor):
            total += layers[offset::factor]
        total /= factor
        array = np.moveaxis(total, 0, axis)
        affine[:3, 3] += affine[:3, axis] * (factor - 1) / 2
        affine[:3, axis] *= factor
    return Volume(array, affine)


def resample(volume: Volume, grid: Volume, *, outside: float = AIR_HU) -> Volume:
    """Interpolated values on another grid, as float32; averaged first where that grid is coarser."""
    source = volume.crop(volume.box_around(corners(grid), margin_mm=float(grid.spacing.max())))
    if not source.array.size:
        return grid.with_array(np.full(grid.shape, outside, np.float32))
    source = binned(source, grid.oriented_like(volume.affine).spacing)
    result = grid.with_array(np.empty(grid.shape, np.float32))
    _fill(result, source, linear=True, outside=outside)
    return result


def resample_labels(labels: Volume, grid: Volume) -> Volume:
    """Nearest labels on another grid. Only the labelled region is computed."""
    result = grid.with_array(np.zeros(grid.shape, labels.array.dtype))
    occupied = labels.crop(labels.occupied_box())
    _fill(result.crop(grid.box_around(corners(occupied))), occupied, linear=False, outside=0)
    return result


def _fill(target: Volume, source: Volume, *, linear: bool, outside: float) -> None:
    if not target.array.size:
        return
    depth = max(_SLAB_VOXELS // target.array[0].size, 1)
    for first in range(0, len(target.array), depth):
        slab = target.crop(np.s_[first : first + depth, :, :])
        part = source.crop(source.box_around(corners(slab)))
        slab.array[:] = _warp(part, slab, linear=linear, outside=outside) if part.array.size else outside


def _warp(source: Volume, grid: Volume, *, linear: bool, outside: float) -> np.ndarray:
    import SimpleITK as sitk  # imported late, so that the simulator runs without it

    # Working in index space lets sheared grids through, which an ITK image cannot describe.
    matrix = np.linalg.inv(source.ijk_to_lps) @ grid.ijk_to_lps
    array = source.array.view(np.uint8) if source.array.dtype == bool else source.array
    warped = sitk.Resample(
        sitk.GetImageFromArray(array),
        grid.shape[::-1],
        transform=sitk.AffineTransform(matrix[:3, :3].ravel().tolist(), matrix[:3, 3].tolist()),
        interpolator=sitk.sitkLinear if linear else sitk.sitkNearestNeighbor,
        defaultPixelValue=outside,
        outputPixelType=sitk.sitkFloat32 if linear else sitk.sitkUnknown,
    )
    return sitk.GetArrayFromImage(warped)
