"""The contrast injection and the scanner, drawn at random."""

from dataclasses import dataclass

import numpy as np

from ctaseg_training.simulation import scanner
from ctaseg_training.simulation.fields import log_uniform
from ctaseg_training.simulation.heart.canvas import Canvas
from ctaseg_training.simulation.scanner import UNENHANCED_HU


@dataclass(frozen=True)
class Protocol:
    """Densities in HU; lengths in millimetres."""

    aorta: float
    left_heart: float
    right_heart: float
    pulmonary: float
    cava: float  # the contrast that is still arriving
    veins: float
    muscle: float
    fat: float
    noise: float
    blur: float  # standard deviations: within a slice,
    slice_blur: float  # and between slices
    motion: float
    stranding: float = 0.0  # how much denser than the fat its strands and sheets are

    @classmethod
    def cardiac(cls, rng: np.random.Generator, aorta: float | None = None) -> "Protocol":
        """A gated coronary CTA. The ranges span those measured in twenty real cardiac scans."""
        aorta = rng.uniform(240, 620) if aorta is None else aorta

        def enhanced(low: float, high: float) -> float:
            return UNENHANCED_HU + (aorta - UNENHANCED_HU) * rng.uniform(low, high)

        right = enhanced(0.1, 0.45) if rng.random() < 0.65 else enhanced(0.45, 1.1)
        blur = rng.uniform(0.28, 0.62)
        return cls(
            aorta=aorta,
            left_heart=enhanced(0.72, 1.08),
            right_heart=right,
            pulmonary=right * rng.uniform(0.95, 1.45),
            cava=right * rng.uniform(0.7, 1.3)
            + (rng.uniform(0, 2.5) * (aorta - 40) if rng.random() < 0.4 else 0),
            veins=enhanced(0.08, 0.5) if rng.random() < 0.85 else enhanced(0.5, 0.75),
            muscle=enhanced(0.06, 0.22) + rng.uniform(0, 15),
            fat=rng.uniform(-120, -40),
            noise=log_uniform(rng, 18, 64),
            blur=blur,
            slice_blur=blur * rng.uniform(0.85, 1.25),
            motion=rng.uniform(0.5, 1.6) if rng.random() < 0.3 else 0.0,
        )

    @classmethod
    def general(cls, rng: np.random.Generator, aorta: float | None = None) -> "Protocol":
        """Any chest CT: not gated, thicker slices, and contrast in any phase."""
        aorta = log_uniform(rng, 140, 800) if aorta is None else aorta
        right = UNENHANCED_HU + (aorta - UNENHANCED_HU) * log_uniform(rng, 0.4, 1.7)
        changes = {
            "right_heart": right,
            "pulmonary": right * rng.uniform(0.85, 1.15),
            "cava": right + rng.uniform(0, 3) * (aorta - 40) * (rng.random() < 0.6),
            "noise": aorta * log_uniform(rng, 0.02, 0.14) + 5,
            "blur": rng.uniform(0.4, 0.85),
            "slice_blur": log_uniform(rng, 0.45, 1.3),
            "motion": rng.uniform(0, 2.5),
        }
        return cls(**vars(cls.cardiac(rng, aorta)) | changes)

    def scanned(self, canvas: Canvas) -> np.ndarray:
        rng, spacing, hu = canvas.rng, canvas.grid.spacing, canvas.hu
        shift = np.round(rng.normal(0, 0.7, 2) * self.motion / spacing[1:]).astype(int)
        if shift.any():
            ghosts = np.roll(hu, shift, (1, 2)) + np.roll(hu, -shift, (1, 2))
            hu += (0.5 * ghosts - hu) * canvas.full(
                (0.3 + 0.3 * canvas.noise(30, lattice=True)).clip(0, 0.65)
            )
        hu = scanner.blurred(hu, np.array([self.slice_blur, self.blur, self.blur]) / spacing)
        if rng.random() < 0.3:
            hu = scanner.sharpened(hu, rng.uniform(0.2, 1.0))
        grain = rng.uniform(0.5, 1.1) * np.array([self.slice_blur * 0.8, self.blur, self.blur]) / spacing
        # Voxels much larger than the grain average the noise away.
        spread = self.noise * min(1.0, 0.9 / canvas.voxel_mm)
        if canvas.voxel_mm < 1 and rng.random() < 0.25:
            return (
                hu + scanner.noise(rng, hu.shape, 0.8 * spread, grain) + 0.6 * spread * _streaky_noise(canvas)
            )
        return hu + scanner.noise(rng, hu.shape, spread, grain)


def _streaky_noise(canvas: Canvas) -> np.ndarray:
    """Noise drawn out along the rays that lost most photons. Its streaks are as thin as small arteries."""
    rng, (_, height, width) = canvas.rng, canvas.grid.shape
    thick, thin, long, slope = rng.uniform((0.7, 0.6, 3, -1), (1.6, 1.1, 10, 1))
    rows, columns = np.ogrid[:height, :width]
    if rng.random() < 0.6:
        return canvas.noise((thick, thin, long))[:, (rows + (slope * columns).astype(int)) % height, columns]
    return canvas.noise((thick, long, thin))[:, rows, (columns + (slope * rows).astype(int)) % width]
