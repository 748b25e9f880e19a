"""The voxel size of a scan whose header lost it, estimated from its aorta."""

import numpy as np
from scipy import ndimage

TYPICAL_DIAMETER_MM = 32.0  # the median along a dissected aorta; patients differ by about a fifth
_SLICE_RATIOS = (0.4, 5.0)  # of slice spacing to pixel size


def estimated_spacing(aorta: np.ndarray) -> tuple[float, float, float]:
    """Millimetres along z, y and x, for a mask of axial slices that is cropped to the aorta."""
    step = max(max(aorta.shape[1:]) // 96, 1)
    mask = np.pad(aorta[:, ::step, ::step], ((0, 0), (1, 1), (1, 1)))
    depths = np.array([ndimage.distance_transform_edt(cut) for cut in mask], np.float32)
    radii = depths.max(axis=(1, 2))
    radius = float(np.median(radii[radii > 0]))
    pixel_mm = TYPICAL_DIAMETER_MM / (2 * radius * step)
    ratio = _slice_ratio(mask, depths, radius)
    return pixel_mm * (float(np.clip(step * ratio, *_SLICE_RATIOS)) if ratio else 1.0), pixel_mm, pixel_mm


def _slice_ratio(mask: np.ndarray, depths: np.ndarray, radius: float) -> float | None:
    """The aorta is round, so along the arch's ridge it is as high as wide. Elsewhere it is higher."""
    highest_run = np.flip(mask, 0)
    highest_run = highest_run & (np.cumsum(np.diff(highest_run, axis=0, prepend=False), axis=0) == 1)
    heights, half_widths = highest_run.sum(axis=0), (np.flip(depths, 0) * highest_run).max(axis=0)
    whole = (half_widths > 0.6 * radius) & ~highest_run[-1]
    if whole.sum() < 5:
        return None
    return float(np.percentile((2 * half_widths[whole] - 0.5) / heights[whole], 97))
