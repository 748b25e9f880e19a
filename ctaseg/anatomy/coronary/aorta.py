"""Telling the aorta from the arteries in a mask that holds both under one label."""

import numpy as np
from scipy import ndimage

from ctaseg.images.volume import Volume

_BALL_MM = 4.5  # a ball of this radius fits into every sinus and into no coronary artery
_AORTA_MM = 7.0  # and somewhere an aorta is at least this deep, unlike a coronary aneurysm
_COARSE_MM = 1.5


def find_aorta(mask: Volume) -> Volume | None:
    """The part of the mask that a large ball can reach, on a crop of its grid."""
    strides = np.maximum(np.round(_COARSE_MM / mask.spacing), 1).astype(int)
    coarse = mask.crop(tuple(slice(None, None, stride) for stride in strides))
    solid = ndimage.minimum_filter(coarse.array, 2 * (_BALL_MM / coarse.spacing / 1.5).astype(int) + 1)
    if not solid.any():
        return None
    coarse = coarse.crop(coarse.with_array(solid).occupied_box(margin_mm=3 * _BALL_MM))
    depths = ndimage.distance_transform_edt(coarse.array, coarse.spacing) - coarse.spacing.min() / 3
    cores = ndimage.label(depths > _BALL_MM)[0]
    core = np.isin(cores, np.unique(cores[depths > _AORTA_MM]))
    if not core.any():
        return None
    # How far each place is outside the largest ball around the nearest point of the core.
    gaps, nearest = ndimage.distance_transform_edt(~core, coarse.spacing, return_indices=True)
    beyond = (gaps - depths[tuple(nearest)]).astype(np.float32)
    fine = mask.crop(mask.box_around(coarse.to_lps([(0, 0, 0), np.array(coarse.shape) - 1])))
    return fine.with_array(fine.array & (_enlarged(coarse.with_array(beyond), fine) < 1.0))


def _enlarged(coarse: Volume, fine: Volume) -> np.ndarray:
    """Linear interpolation onto a parallel grid, one axis at a time."""
    values, first = coarse.array, coarse.to_index(fine.to_lps([0, 0, 0]))
    for axis in (2, 1, 0):
        places = first[axis] + np.arange(fine.shape[axis]) * fine.spacing[axis] / coarse.spacing[axis]
        places = np.clip(places, 0, coarse.shape[axis] - 1)
        low, high = np.floor(places).astype(int), np.ceil(places).astype(int)
        share = (places - low).astype(np.float32).reshape([-1] + [1] * (2 - axis))
        values = values.take(low, axis) * (1 - share) + values.take(high, axis) * share
    return values
