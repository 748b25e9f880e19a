"""The voxels of a mask as lists of indices or points, since vessels fill little of their box."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

from ctaseg.images.volume import Box, Volume

FACES = np.vstack([np.eye(3, dtype=int), -np.eye(3, dtype=int)])  # the steps to the six nearest voxels


def indices_of(mask: np.ndarray) -> np.ndarray:
    """As `np.argwhere`, which is ten times slower in 3D."""
    if not mask.size:
        return np.empty((0, 3), int)
    return np.stack(np.unravel_index(np.flatnonzero(mask), mask.shape), axis=1)


def indices_in(mask: np.ndarray, box: Box) -> np.ndarray:
    """The indices [n, 3], in the whole array, of a mask that covers `box`."""
    return indices_of(mask) + [side.start for side in box]


class SparseValues:
    """A 3D array that is zero but at `indices` [n, 3], and takes memory only there."""

    def __init__(self, shape: Sequence[int], indices: np.ndarray, values: np.ndarray) -> None:
        self.indices, self.values, self._height = indices, values, shape[1]
        self._rows = sparse.csr_array((values, self._places(indices)), (shape[0] * shape[1], shape[2]))

    def at(self, indices: np.ndarray) -> np.ndarray:
        """The values at indices [..., 3] within the array."""
        if not indices.size:
            return np.zeros(indices.shape[:-1], self.values.dtype)
        return self._rows[self._places(indices.reshape(-1, 3))].reshape(indices.shape[:-1])

    def _places(self, indices: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return indices[:, 0] * self._height + indices[:, 1], indices[:, 2]


def surface_points(mask: Volume) -> np.ndarray:
    """The LPS centres of the voxels with a face to the outside."""
    if not mask.array.size:
        return np.empty((0, 3))
    mask = mask.with_array(mask.array.astype(bool, copy=False))
    mask = mask.crop(mask.occupied_box())
    solid = mask.array
    inner = solid[1:-1, 1:-1, 1:-1].copy()
    for axis in range(3):
        for side in (slice(2, None), slice(-2)):
            inner &= solid[tuple(side if other == axis else slice(1, -1) for other in range(3))]
    surface = solid.copy()
    surface[1:-1, 1:-1, 1:-1] ^= inner
    return mask.to_lps(indices_of(surface))


def point_tree(points: np.ndarray) -> KDTree:
    """A lattice has many points that are about as near, so large leaves are searched twice as fast."""
    return KDTree(points, leafsize=48, compact_nodes=False, balanced_tree=False)


def symmetric_matrix(pairs: np.ndarray, weights: np.ndarray, size: int) -> sparse.csr_array:
    matrix = sparse.csr_array((weights, (pairs[:, 0], pairs[:, 1])), shape=(size, size))
    return matrix + matrix.T
