"""Thin vessels as strings of beads, which are drawn exactly at any voxel size."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import torch

from ctaseg.images.volume import Volume

OUTSIDE_MM = 9.0


def dense(values: np.ndarray) -> np.ndarray:
    """Values [n, ...] a millimetre apart, with one more between each pair."""
    doubled = np.repeat(values, 2, axis=0)
    return (doubled[:-1] + doubled[1:]) / 2


@dataclass(frozen=True, eq=False)
class Beads:
    centres: np.ndarray  # [n, 3]
    radii: np.ndarray

    @classmethod
    def joined(cls, strings: Iterable["Beads"]) -> "Beads":
        every = [cls(np.empty((0, 3)), np.empty(0)), *strings]
        return cls(np.concatenate([s.centres for s in every]), np.concatenate([s.radii for s in every]))

    def axes(self, grid: Volume) -> np.ndarray:
        """The voxels that hold a bead's centre."""
        mask, indices = np.zeros(grid.shape, bool), grid.to_index(self.centres).round().astype(int)
        mask[*indices[((indices >= 0) & (indices < grid.shape)).all(axis=1)].T] = True
        return mask

    def distance(self, grid: Volume, reach_mm: float) -> np.ndarray | None:
        """The signed distance on an axial grid, exact up to `reach_mm`; None if no bead comes that near."""
        shape, spacing = np.array(grid.shape), grid.spacing
        indices = grid.to_index(self.centres)
        spans = (self.radii[:, None] + reach_mm) / spacing
        near = ((indices > -spans) & (indices < shape - 1 + spans)).all(axis=1)
        if not near.any():
            return None
        field = torch.full((int(shape.prod()),), OUTSIDE_MM)
        sizes = np.ceil((self.radii + reach_mm) / 0.75) * 0.75
        for size in np.unique(sizes[near]):
            chosen = near & (sizes == size)
            squares, flat = [], []
            for axis, stride in enumerate((shape[1] * shape[2], shape[2], 1)):
                first = np.ceil(indices[chosen, axis] - size / spacing[axis]).astype(int)
                voxels = (first[:, None] + np.arange(int(2 * size / spacing[axis]) + 1)).clip(
                    0, shape[axis] - 1
                )
                layout = [-1, *(voxels.shape[1] if other == axis else 1 for other in range(3))]
                offsets = ((voxels - indices[chosen, axis, None]) * spacing[axis]).astype(np.float32)
                squares.append(torch.from_numpy(offsets**2).reshape(layout))
                flat.append(torch.from_numpy(voxels * stride).reshape(layout))
            radii = torch.from_numpy(self.radii[chosen]).float()[:, None, None, None]
            distances = (squares[0] + squares[1] + squares[2]).sqrt_().sub_(radii)
            field.scatter_reduce_(0, (flat[0] + flat[1] + flat[2]).ravel(), distances.ravel(), "amin")
        return field.numpy().reshape(grid.shape)
