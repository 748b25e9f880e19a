"""Decisions about whole lumens, which single voxels cannot make."""

from dataclasses import replace

import numpy as np
from scipy import ndimage

from ctaseg.anatomy.aorta.course import ascending_part
from ctaseg.findings import Finding, Severity
from ctaseg.images.volume import Volume
from ctaseg.labels import Lumen
from ctaseg.pipelines.dissection.sides import settle_sides
from ctaseg.pipelines.dissection.straighten import Straightened

SURE = 0.9
LEAST_SURE_FALSE_LUMEN_ML = 2.0  # at half this, a vein beside the aorta passed in 3 of 200 simulated scans
LEAST_SURE_THROMBUS_ML = 0.5
LEAST_DOUBTFUL_ML = 1.0


def decide_lumens(straightened: Straightened, scan: Volume) -> tuple[Straightened, list[Finding]]:
    """Keep the vessel that the course runs through, and each false lumen and thrombus with a sure core."""
    chances, voxel_ml = straightened.chances.copy(), straightened.voxel_ml
    background, true, false, thrombus = chances
    apart = ~ndimage.maximum_filter(straightened.aorta, (1, 3, 3))
    chances[:, apart] = np.eye(len(chances), 1)

    outer = false + thrombus
    # Beyond the scan its last slice repeats, which draws any speck there out into a flap.
    seen = scan.contains(straightened.frames.planes(outer.shape[1], straightened.pixel_mm))
    outer_seen = outer * seen
    suspect = outer > np.maximum(true, background)
    kept, doubtful = _split_by_core(suspect, outer_seen, LEAST_SURE_FALSE_LUMEN_ML / voxel_ml)
    if kept.any():
        settle_sides(true, false, straightened.flap)
        # What the network is sure of stays false lumen, even where it cannot see the flap.
        _move(true, false, kept & (outer > SURE))
        settled = false + thrombus > np.maximum(true, background)
        kept, _ = _split_by_core(settled, outer_seen, LEAST_SURE_FALSE_LUMEN_ML / voxel_ml)
    _move(false, true, ~kept)
    _move(thrombus, background, ~kept)
    clotted, _ = _split_by_core(
        thrombus > np.maximum(false, 0.3), thrombus, LEAST_SURE_THROMBUS_ML / voxel_ml
    )
    flowing, _ = _split_by_core(false > np.maximum(thrombus, 0.3), false, LEAST_SURE_THROMBUS_ML / voxel_ml)
    _move(thrombus, false, flowing & ~clotted)
    _move(false, thrombus, clotted & ~flowing)
    if kept.any():  # beside a labelled dissection, only a doubt about type A is news
        doubtful &= ascending_part(straightened.frames.points)[:, None, None]
    else:  # a plain flap is worth a look even where neither side of it passes for the false lumen
        doubtful |= (straightened.flap > 0.5) & (background < 0.5)
    return replace(straightened, chances=chances), _doubts(doubtful & seen, straightened)


def labels_of(chances: np.ndarray) -> np.ndarray:
    """Aorta or not, then true or false lumen, then flowing or not: doubt of one must not decide another."""
    background, true, false, thrombus = chances
    outer = np.where(thrombus > false, np.uint8(Lumen.THROMBUS), np.uint8(Lumen.FALSE))
    return np.where(false + thrombus > true, outer, np.uint8(Lumen.TRUE)) * (background < 0.5)


def _split_by_core(
    mask: np.ndarray, chance: np.ndarray, least_voxels: float
) -> tuple[np.ndarray, np.ndarray]:
    """The pieces with enough sure voxels, with a voxel's margin for interpolation; and the others."""
    pieces, count = ndimage.label(mask, np.ones((3, 3, 3)))
    has_core = np.bincount(pieces[mask & (chance > SURE)], minlength=count + 1) >= least_voxels
    return ndimage.maximum_filter(has_core[pieces], 3), mask & ~has_core[pieces]


def _move(source: np.ndarray, target: np.ndarray, where: np.ndarray) -> None:
    target[where] += source[where]
    source[where] = 0


def _doubts(doubtful: np.ndarray, straightened: Straightened) -> list[Finding]:
    """What was too unsure to label is still worth a look."""
    pieces, _ = ndimage.label(doubtful, np.ones((3, 3, 3)))
    sizes = np.bincount(pieces[doubtful], minlength=1)
    if sizes.max() * straightened.voxel_ml < LEAST_DOUBTFUL_ML:
        return []
    section = int((pieces == sizes.argmax()).sum(axis=(1, 2)).argmax())
    message = (
        f"Look at the aorta near slice position S {straightened.frames.points[section, 2]:.0f} mm. "
        "Something there resembles a flap or thrombus, but too little to be labelled; "
        "pulsation and streaks look alike."
    )
    return [Finding("doubtful-flap", Severity.WARNING, message)]
