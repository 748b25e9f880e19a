"""What a CT scanner does to a sharp picture in HU."""

from collections.abc import Sequence

import numpy as np
from scipy import fft

UNENHANCED_HU = 42.0  # of blood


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


def with_contrast(hu: np.ndarray, own_blood_hu: float, blood_hu: float, most: float) -> np.ndarray:
    """A real scan as with another dose. Beyond `most` times its blood, it shows bone or metal."""
    gain = (blood_hu - UNENHANCED_HU) / (own_blood_hu - UNENHANCED_HU)
    return hu + (gain - 1) * np.clip(hu - UNENHANCED_HU, 0, most * own_blood_hu)


def sliced(rng: np.random.Generator, hu: np.ndarray, pitch: float) -> np.ndarray:
    """Slices `pitch` voxels apart, interpolated back to all of them as the engine does."""
    layers = np.arange(len(hu))
    places = np.arange(-rng.uniform(0, pitch), len(hu) + pitch, pitch).clip(0, len(hu) - 1)
    taken = np.maximum(1 - np.abs(places[:, None] - layers), 0)
    spread = np.array([np.interp(layers, places, row) for row in np.eye(len(places))]).T
    return np.tensordot((spread @ taken).astype(np.float32), hu, 1)


def moved(rng: np.random.Generator, hu: np.ndarray, travel: float) -> np.ndarray:
    """The crescents, tails and shadows of a heart that moves by `travel` voxels in half a turn of the tube.

    Each direction in a slice's spectrum is measured at its own moment, and so sees the heart somewhere else.
    """
    rim = int(travel) + 2
    size = [fft.next_fast_len(edge + 2 * rim, real=True) for edge in hu.shape[1:]]
    padding = [(0, 0), *((rim, full - edge - rim) for full, edge in zip(size, hu.shape[1:], strict=True))]
    rows, columns = fft.fftfreq(size[0]).astype("f4")[:, None], fft.rfftfreq(size[1]).astype("f4")
    # The tube's angle goes on with the table, and the heart's speed with the beat.
    z = np.arange(len(hu), dtype=np.float32)[:, None, None]
    first_view = rng.uniform(0, np.pi) + rng.normal(0, 0.08) * z
    speed = travel * np.cos(rng.normal(0, 0.4) + rng.normal(0, 0.04) * z)
    moment = (np.arctan2(rows, columns) - first_view) % np.pi / np.pi - 0.5
    heading = rng.uniform(0, 2 * np.pi)
    along = rows * float(np.sin(heading)) + columns * float(np.cos(heading))
    phase = 2 * np.pi * along * speed * moment * np.minimum(1, 10 * (0.5 - np.abs(moment)))
    spectrum = fft.rfft2(np.pad(hu, padding, mode="edge")) * (np.cos(phase) + 1j * np.sin(phase))
    return fft.irfft2(spectrum, size)[:, rim : rim + hu.shape[1], rim : rim + hu.shape[2]]


def noise(
    rng: np.random.Generator, shape: Sequence[int], spread: float, sigmas: Sequence[float] | np.ndarray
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
