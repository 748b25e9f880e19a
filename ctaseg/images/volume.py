"""The volume type. All geometry, axis order and LPS/RAS conversion lives here."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

Box = tuple[slice, ...]

_REVERSE_AXES = np.eye(4)[[2, 1, 0, 3]]
_LPS_RAS = np.diag([-1.0, -1.0, 1.0, 1.0])


def swap_lps_ras(points: ArrayLike) -> np.ndarray:
    """The same points in the other convention, in either direction."""
    return np.asarray(points, float) * _LPS_RAS.diagonal()[:3]


def no_voxels(shape: Iterable[int]) -> np.ndarray:
    """Read-only zeros that take no memory, for a volume that is only a grid."""
    return np.broadcast_to(np.uint8(0), tuple(shape))


@dataclass(frozen=True, eq=False)
class Volume:
    """A 3D array and the 4x4 affine from its indices, in array order, to LPS millimetres.

    In the standard orientation the array's axes run to superior, posterior and left.
    """

    array: np.ndarray
    affine: np.ndarray

    @classmethod
    def from_ijk_to_lps(cls, array: np.ndarray, ijk_to_lps: ArrayLike) -> Self:
        """From a [k, j, i] array and the matrix of ITK and DICOM."""
        return cls(array, np.asarray(ijk_to_lps, float) @ _REVERSE_AXES)

    @classmethod
    def from_ijk_to_ras(cls, array: np.ndarray, ijk_to_ras: ArrayLike) -> Self:
        """From a [k, j, i] array and the matrix of Slicer and NIfTI."""
        return cls.from_ijk_to_lps(array, _LPS_RAS @ np.asarray(ijk_to_ras, float))

    @classmethod
    def axial(cls, array: np.ndarray, spacing: ArrayLike, origin: ArrayLike = (0, 0, 0)) -> Self:
        """In the standard orientation, with `spacing` in array order and `origin` in LPS."""
        affine = _REVERSE_AXES @ np.diag([*np.broadcast_to(np.asarray(spacing, float), 3), 1.0])
        affine[:3, 3] = origin
        return cls(array, affine)

    @property
    def ijk_to_lps(self) -> np.ndarray:
        return self.affine @ _REVERSE_AXES

    @property
    def ijk_to_ras(self) -> np.ndarray:
        return _LPS_RAS @ self.ijk_to_lps

    @property
    def shape(self) -> tuple[int, ...]:
        return self.array.shape

    @property
    def spacing(self) -> np.ndarray:
        """Millimetres between neighbours along each array axis."""
        return np.linalg.norm(self.affine[:3, :3], axis=0)

    @property
    def voxel_ml(self) -> float:
        return abs(float(np.linalg.det(self.affine[:3, :3]))) / 1000

    @property
    def ijk_extent(self) -> list[int]:
        """As VTK has it: the first and last index of i, j and k."""
        return [end for size in self.shape[::-1] for end in (0, size - 1)]

    def to_lps(self, indices: ArrayLike) -> np.ndarray:
        return np.asarray(indices) @ self.affine[:3, :3].T + self.affine[:3, 3]

    def to_index(self, points: ArrayLike) -> np.ndarray:
        """Continuous indices of LPS points."""
        return (np.asarray(points) - self.affine[:3, 3]) @ np.linalg.inv(self.affine[:3, :3]).T

    def contains(self, points: ArrayLike) -> np.ndarray:
        indices = self.to_index(points)
        return ((indices >= -0.5) & (indices <= np.array(self.shape) - 0.5)).all(axis=-1)

    def same_grid(self, other: "Volume") -> bool:
        return self.shape == other.shape and np.allclose(self.affine, other.affine, atol=1e-3)

    def with_array(self, array: np.ndarray) -> "Volume":
        return Volume(array, self.affine)

    def emptied(self) -> "Volume":
        """The grid alone, which takes no memory."""
        return self.with_array(no_voxels(self.shape))

    def crop(self, box: Box) -> "Volume":
        """A view of part of the array, in the same place. The slices may have steps."""
        starts, _, steps = zip(*(s.indices(n) for s, n in zip(box, self.shape, strict=True)), strict=True)
        affine = self.affine @ np.diag([*steps, 1])
        affine[:3, 3] = self.to_lps(starts)
        return Volume(self.array[box], affine)

    def box_around(self, points: ArrayLike, margin_mm: float = 0.0) -> Box:
        """The part of the array that holds these LPS points."""
        indices = self.to_index(points).reshape(-1, 3)
        margin = margin_mm / self.spacing
        low = np.clip(np.floor(indices.min(axis=0) - margin), 0, self.shape).astype(int)
        high = np.clip(np.ceil(indices.max(axis=0) + margin) + 1, 0, self.shape).astype(int)
        return tuple(slice(int(a), int(b)) for a, b in zip(low, high, strict=True))

    def occupied_box(self, margin_mm: float = 0.0) -> Box:
        """The part of the array that is not zero, which is empty if all is."""
        slices = np.flatnonzero(self.array.max(axis=(1, 2)))
        if not slices.size:
            return (slice(0, 0),) * 3
        shadow = self.array[slices[0] : slices[-1] + 1].max(axis=0)
        spans = (slices, np.flatnonzero(shadow.max(axis=1)), np.flatnonzero(shadow.max(axis=0)))
        margins = np.ceil(margin_mm / self.spacing).astype(int)
        return tuple(
            slice(int(max(span[0] - margin, 0)), int(min(span[-1] + margin + 1, size)))
            for span, margin, size in zip(spans, margins, self.shape, strict=True)
        )

    def oriented_like(self, affine: np.ndarray) -> "Volume":
        """A view whose axes are reordered and flipped to run most nearly as those of `affine`."""
        own = self.affine[:3, :3] / self.spacing
        agreement = (affine[:3, :3] / np.linalg.norm(affine[:3, :3], axis=0)).T @ own
        orders = [[a, b, 3 - a - b] for a in range(3) for b in range(3) if a != b]
        order = max(orders, key=lambda order: np.abs(agreement[[0, 1, 2], order]).sum())
        turned = Volume(self.array.transpose(order), self.affine[:, [*order, 3]])
        return turned.crop(tuple(slice(None, None, 1 if a > 0 else -1) for a in agreement[[0, 1, 2], order]))

    def standard(self) -> "Volume":
        """A view in the standard orientation. Oblique axes stay oblique."""
        return self.oriented_like(_REVERSE_AXES)
