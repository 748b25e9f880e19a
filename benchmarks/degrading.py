"""What a poor acquisition does to a finished scan, real or simulated."""

from collections.abc import Callable

import numpy as np

from ctaseg.images.resample import binned
from ctaseg.images.volume import Volume
from ctaseg_training.simulation import scanner

Degradation = Callable[[Volume, Volume, np.random.Generator], Volume]
"""Takes a scan in standard orientation, and labels on its grid that say where the vessels are."""


def noisy(scan: Volume, _: Volume, rng: np.random.Generator) -> Volume:
    """Another 50 HU."""
    return scan.with_array(scan.array + 50 * rng.standard_normal(scan.shape, np.float32))


def faint(scan: Volume, *_: object) -> Volume:
    """With 70% of the contrast."""
    hu = scan.array.astype(np.float32)
    return scan.with_array(hu - 0.3 * (hu - 45).clip(0))


def thick(slices_mm: float) -> Degradation:
    return lambda scan, *_: binned(scan, (slices_mm, 0, 0))


def sharp(scan: Volume, *_: object) -> Volume:
    return scan.with_array(scanner.sharpened(scan.array.astype(np.float32), 1.5))


def with_metal(scan: Volume, vessels: Volume, rng: np.random.Generator) -> Volume:
    """A wire along the body, 25 mm from the axis of a vessel, with streaks of 300 HU."""
    turn = rng.uniform(0, 2 * np.pi)
    place = vessels.to_lps(rng.choice(np.argwhere(vessels.array[::2, ::2, ::2])) * 2)
    source = place + 25 * np.array([np.cos(turn), np.sin(turn), 0])
    hu, box = scan.array.astype(np.float32), scan.box_around(source[None], 80)
    near = scan.crop(box)
    points = near.to_lps(np.indices(near.shape).reshape(3, -1).T).T.astype(np.float32)
    x, y, z = points - source[:, None]
    wire = 3000 * (np.hypot(x, y) < 1.5) * (np.abs(z) < 25)
    hu[box] += (scanner.streaks(rng, points, source, 300) + wire).reshape(near.shape)
    return scan.with_array(hu.clip(-1024, 3071))


def stepped(scan: Volume, _: Volume, rng: np.random.Generator) -> Volume:
    """Every other slab of 30 mm is 1.5 mm aside and a tenth darker, as when heartbeats are joined."""
    hu = scan.array.astype(np.float32)
    other = (np.arange(len(hu)) * scan.spacing[0] + rng.uniform(0, 60)) % 60 < 30
    hu[other] = 0.9 * np.roll(hu[other], max(round(1.5 / scan.spacing[1]), 1), rng.choice([1, 2]))
    return scan.with_array(hu)


def moving(scan: Volume, _: Volume, rng: np.random.Generator) -> Volume:
    """By 3 mm while a slice is measured."""
    return scan.with_array(scanner.moved(rng, scan.array.astype(np.float32), 3 / scan.spacing[1]))


def tight(scan: Volume, vessels: Volume, _: np.random.Generator) -> Volume:
    """A round field of view that ends 5 mm beyond the vessels."""
    shown = np.argwhere(vessels.array.any(axis=0))
    middle, rows_and_columns = (shown.min(axis=0) + shown.max(axis=0)) / 2, np.indices(scan.shape[1:])
    radii = np.linalg.norm(np.moveaxis(rows_and_columns, 0, -1) - middle, axis=-1) * scan.spacing[1]
    return scan.with_array(np.where(radii > radii[tuple(shown.T)].max() + 5, -1024, scan.array))


def degradations(thick_mm: float) -> dict[str, Degradation]:
    return {
        "noise": noisy,
        "weak contrast": faint,
        "thick slices": thick(thick_mm),
        "sharp kernel": sharp,
        "metal": with_metal,
        "motion steps": stepped,
        "motion": moving,
        "tight view": tight,
    }
