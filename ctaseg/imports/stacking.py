"""Builds volumes from outlined slices, which may be sparse, tilted or unevenly spaced."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ctaseg.images.volume import Volume
from ctaseg.imports.grids import empty_grid

_SAME_PLANE_MM = 0.02
_UNEVEN_SUBDIVISION = 5  # odd, so that a slice of the finer grid never ties between two slices


@dataclass(frozen=True, eq=False)
class Patch:
    """What one structure covers in one slice."""

    pixels: np.ndarray  # boolean rows and columns, cropped
    corner: np.ndarray  # LPS of the first pixel

    @classmethod
    def cut_from(cls, pixels: np.ndarray, corner: np.ndarray, steps: np.ndarray) -> "Patch | None":
        rows = np.flatnonzero(pixels.any(axis=1))
        if not rows.size:
            return None
        band = pixels[rows[0] : rows[-1] + 1]
        columns = np.flatnonzero(band.any(axis=0))
        return cls(band[:, columns[0] : columns[-1] + 1].copy(), corner + [rows[0], columns[0]] @ steps)


class Stack:
    """The grid through parallel slices, with the empty slices between them filled in.

    `steps` are the LPS vectors to the next row and column, and `corners` the slices' first pixels.
    `stated_gap` is the spacing that the file states, and `thickness` a guess for when nothing else tells.
    `source_corners` are those of the scan's slices, which alone show uneven gaps from omitted slices.
    """

    def __init__(
        self,
        steps: np.ndarray,
        corners: np.ndarray,
        size: tuple[int, int],
        *,
        stated_gap: float | None = None,
        thickness: float | None = None,
        source_corners: np.ndarray | None = None,
    ) -> None:
        normal = np.cross(steps[1], steps[0])
        self._normal = normal / np.linalg.norm(normal)
        heights = corners @ self._normal
        own = _distinct(heights)
        gap = _gap(own, stated_gap, thickness)
        source = _distinct(np.empty(0) if source_corners is None else source_corners @ self._normal)
        self._levels = source if _lies_on_uneven(own, source) else _filled(own, gap)
        if not _is_even(self._levels):
            gap = float(np.diff(self._levels).min()) / _UNEVEN_SUBDIVISION
        elif len(self._levels) > 1:
            gap = float(np.diff(self._levels).mean())
        first, last = corners[heights.argmin()], corners[heights.argmax()]
        # Aslant with a tilted gantry.
        along = (last - first) / np.ptp(heights) if len(own) > 1 else self._normal
        if np.abs((corners - first) - np.outer(heights - heights.min(), along)).max() > 0.1:
            along = self._normal  # each slice has a crop of its own
        affine = np.eye(4)
        affine[:3] = np.column_stack([along * gap, *steps, first + along * (self._levels[0] - heights.min())])
        count = round(np.ptp(self._levels) / gap) + 1
        self.grid = empty_grid((count, *size), affine)
        self._level_of_slice = self._nearest_level(self._levels[0] + gap * np.arange(count))

    def mask(self, patches: list[Patch]) -> Volume | None:
        """The patches as one cropped boolean volume."""
        if not patches:
            return None
        corners = np.array([patch.corner for patch in patches])
        slices = [
            np.flatnonzero(self._level_of_slice == n) for n in self._nearest_level(corners @ self._normal)
        ]
        starts = np.round(self.grid.to_index(corners)).astype(int)
        starts[:, 0] = [found[0] for found in slices]
        sizes = np.array([(len(found), *p.pixels.shape) for found, p in zip(slices, patches, strict=True)])
        low = starts.min(axis=0)
        affine = self.grid.affine.copy()
        affine[:3, 3] = self.grid.to_lps(low)
        array = np.zeros(empty_grid((starts + sizes).max(axis=0) - low, affine).shape, bool)
        for patch, start, size in zip(patches, starts - low, sizes, strict=True):
            array[tuple(map(slice, start, start + size))] |= patch.pixels
        return Volume(array, affine)

    def _nearest_level(self, heights: np.ndarray) -> np.ndarray:
        return np.searchsorted((self._levels[1:] + self._levels[:-1]) / 2, heights)


def _distinct(heights: np.ndarray) -> np.ndarray:
    ordered = np.sort(heights)
    return ordered[np.diff(ordered, prepend=-np.inf) > _SAME_PLANE_MM]


def _gap(heights: np.ndarray, stated: float | None, thickness: float | None) -> float:
    """Only the positions are trusted outright: tools often write the thickness for the spacing."""
    guess = stated or (thickness if len(heights) < 3 else None)
    if len(heights) == 1:
        return guess or 1.0
    smallest = float(np.diff(heights).min())
    parts = round(smallest / guess) if guess else 0
    return smallest / parts if guess and parts and abs(smallest / guess - parts) < 0.05 else smallest


def _filled(heights: np.ndarray, gap: float) -> np.ndarray:
    stretches = [
        np.linspace(a, b, max(round((b - a) / gap), 1), endpoint=False) for a, b in pairwise(heights)
    ]
    return np.concatenate([*stretches, heights[-1:]])


def _is_even(heights: np.ndarray) -> bool:
    if len(heights) < 3:
        return True
    even = np.linspace(heights[0], heights[-1], len(heights))
    return bool(np.abs(heights - even).max() < 0.1 * (even[1] - even[0]))


def _lies_on_uneven(heights: np.ndarray, source: np.ndarray) -> bool:
    return not _is_even(source) and bool((np.abs(heights[:, None] - source).min(axis=1) < 0.05).all())
