"""What a CT scanner does to a sharp picture in HU."""

from collections.abc import Sequence

import numpy as np


def blurred(hu: np.ndarray, sigmas: Sequence[float] | np.ndarray) -> np.ndarray:
    """Near-Gaussian blur, with sigmas in voxels, from passes of a three-point kernel."""
    for axis, sigma in enumerate(sigmas):
        passes = int(np.ceil(sigma**2 / 0.6)) if sigma > 0.15 and hu.shape[axis] > 1 else 0
        for _ in range(passes):
            layers = np.moveaxis(hu, axis, 0)
            flow = (layers[1:] - layers[:-1]) * np.float32(sigma**2 / passes / 2)
            layers = layers.copy(order="K")
            layers[:-1] += flow
            layers[1:] -= flow
            hu = np.moveaxis(layers, 0, axis)
    return hu


def sharpened(hu: np.ndarray, amount: float) -> np.ndarray:
    """The overshoot at edges that a sharp kernel leaves within each slice."""
    return hu + np.float32(amount) * (hu - blurred(hu, (0, 0.77, 0.77)))


def noise(
    rng: np.random.Generator, shape: Sequence[int], spread: float, sigmas: Sequence[float]
) -> np.ndarray:
    """Noise of this standard deviation, correlated over `sigmas` voxels."""
    field = blurred(rng.standard_normal(tuple(shape), np.float32), sigmas)
    return field * np.float32(spread / field[: max(len(field) // 8, 2)].std())


def streaks(rng: np.random.Generator, points: np.ndarray, source: np.ndarray, strength: float) -> np.ndarray:
    """Bright and dark rays in axial slices, from metal or dense contrast at `source`. Points are [3, n]."""
    x, y, z = points - source.astype(np.float32)[:, None]
    rays = rng.standard_normal(rng.integers(24, 90)).astype(np.float32) - np.float32(0.3)
    turn = (np.arctan2(y, x) + np.sin(z / np.float32(rng.uniform(3, 30))) * 0.1) * (len(rays) / (2 * np.pi))
    first = np.floor(turn)
    before, after = (rays.take(first.astype(np.int32) + step, mode="wrap") for step in (0, 1))
    fading = np.exp(-np.sqrt(x * x + y * y) / rng.uniform(20, 60) - (z / rng.uniform(6, 40)) ** 2)
    return (before + (after - before) * (turn - first)) * fading * strength


def outside_round_view(points: np.ndarray, centre: np.ndarray, radius_mm: float) -> np.ndarray:
    """Which of the points [3, n] a reconstruction circle about `centre` leaves out."""
    return (points[0] - float(centre[0])) ** 2 + (points[1] - float(centre[1])) ** 2 > radius_mm**2
