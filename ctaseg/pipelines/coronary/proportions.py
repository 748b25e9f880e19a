"""Noticing a wrong in-plane spacing from the heart's proportions, so that the networks see a round artery."""

import numpy as np

from ctaseg.images.volume import Volume
from ctaseg.pipelines.coronary.regions import Region

# Standard deviations of the positions of an average heart's voxels, within slices and across them.
_USUAL_WIDTH_MM, _USUAL_HEIGHT_MM = 24.0, 23.5
_TOLERANCE = np.log(1.22)


def in_plane_error(regions: Volume) -> float:
    """How many times too wide the heart is, or 1 unless it is so both for an adult and for its own height."""
    body = np.isin(regions.array, (Region.MUSCLE, Region.LEFT_VENTRICLE, Region.ROOT))
    spread = np.cov(regions.to_lps(np.argwhere(body)).T)
    width = np.log(np.linalg.det(spread[:2, :2]) ** 0.25 / _USUAL_WIDTH_MM)
    aspect = width - np.log(np.sqrt(spread[2, 2]) / _USUAL_HEIGHT_MM)
    agreed = width * aspect > 0 and min(abs(width), abs(aspect)) > _TOLERANCE
    return float(np.exp((width + aspect) / 2)) if agreed else 1.0


def stretched(volume: Volume, factor: float) -> Volume:
    """The same voxels, this many times as far apart within axial slices."""
    return Volume(volume.array, np.diag([factor, factor, 1, 1]) @ volume.affine)
