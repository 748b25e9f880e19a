"""Overlap and distance of two boolean masks on one grid. A figure that is undefined is NaN.

Distances are as in MONAI: between the centres of surface voxels, and the larger of the two directions.
"""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from ctaseg.images.volume import Volume
from ctaseg.images.voxels import point_tree, surface_points

MOST_THINNED_VOXELS = 1_500_000  # more than any coronary tree, or an aorta on a usual grid


def dice(first: np.ndarray, second: np.ndarray) -> float:
    total = np.count_nonzero(first) + np.count_nonzero(second)
    return _ratio(2 * np.count_nonzero(np.logical_and(first, second)), total)


def iou(first: np.ndarray, second: np.ndarray) -> float:
    return _ratio(
        np.count_nonzero(np.logical_and(first, second)), np.count_nonzero(np.logical_or(first, second))
    )


def hausdorff(first: np.ndarray, second: np.ndarray, spacing: ArrayLike) -> float:
    """In millimetres, with `spacing` in array order."""
    return hausdorff_and_hd95(Volume.axial(first, spacing), Volume.axial(second, spacing))[0]


def hd95(first: np.ndarray, second: np.ndarray, spacing: ArrayLike) -> float:
    """In millimetres, with `spacing` in array order."""
    return hausdorff_and_hd95(Volume.axial(first, spacing), Volume.axial(second, spacing))[1]


def hausdorff_and_hd95(first: Volume, second: Volume) -> tuple[float, float]:
    """Both for the price of one. The masks may lie on any grids, sheared ones too."""
    one, other = surface_points(first), surface_points(second)
    if not len(one) or not len(other):
        return math.nan, math.nan
    directed = [
        point_tree(target).query(points, workers=-1)[0] for points, target in ((one, other), (other, one))
    ]
    largest, most = np.max([np.percentile(distances, [100, 95]) for distances in directed], axis=0)
    return float(largest), float(most)


def cl_dice(first: np.ndarray, second: np.ndarray) -> float:
    """The harmonic mean of the shares of each mask's skeleton that lie in the other (Shit et al. 2021)."""
    if not first.any() or not second.any():
        return dice(first, second)
    shares = [_share_of_skeleton(first, second), _share_of_skeleton(second, first)]
    return 2 * shares[0] * shares[1] / sum(shares) if sum(shares) else 0.0


def _share_of_skeleton(mask: np.ndarray, other: np.ndarray) -> float:
    from skimage.morphology import skeletonize  # slow to import, and only clDice needs it

    box = Volume.axial(mask != 0, 1).occupied_box()
    # Thinning passes over the whole box once for each layer, so its time grows faster than the voxels.
    step = math.ceil(np.cbrt(np.count_nonzero(mask[box]) / MOST_THINNED_VOXELS))
    box = tuple(slice(side.start, side.stop, step) for side in box)
    solid = mask[box] != 0
    skeleton = skeletonize(solid)
    if not skeleton.any():  # thinning erases some shapes of even width altogether
        depth = ndimage.distance_transform_cdt(np.pad(solid, 1))[1:-1, 1:-1, 1:-1]
        skeleton = depth == depth.max()
    return float(np.mean(other[box][skeleton] != 0))


def _ratio(part: int | np.integer, whole: int | np.integer) -> float:
    return float(part / whole) if whole else math.nan
