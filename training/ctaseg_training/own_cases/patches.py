"""What both tasks' samples share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ctaseg_training.plan import Sample
from ctaseg_training.simulation.fields import affine_about, log_uniform, random_rotation, warped_grid

Sampler = Callable[[np.random.Generator], Sample]


@dataclass(frozen=True)
class Mixed:
    real: Sampler
    simulated: Sampler
    simulated_share: float

    def __call__(self, rng: np.random.Generator) -> Sample:
        return (self.simulated if rng.random() < self.simulated_share else self.real)(rng)


def patch_points(
    rng: np.random.Generator,
    centre: np.ndarray,
    shape: Sequence[int],
    spacing: Sequence[float],
    warp_mm: float,
) -> np.ndarray:
    """LPS points [*shape, 3] of an axial patch that is turned, scaled and bent at random."""
    steps = random_rotation(rng, 15) @ (np.eye(3)[::-1] * spacing * log_uniform(rng, 0.85, 1.18))
    affine = affine_about(centre, shape, steps)
    return np.moveaxis(warped_grid(rng, shape, affine, rng.uniform(0, warp_mm), 20 * warp_mm), 0, -1)
