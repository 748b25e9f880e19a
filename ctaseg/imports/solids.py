"""Fills a triangle mesh with voxels."""

import numpy as np

from ctaseg.images.volume import Volume
from ctaseg.imports.grids import covering


def filled_surface(points: np.ndarray, triangles: np.ndarray, lattice: Volume) -> Volume | None:
    """The voxels of `lattice` whose centres lie inside. Open ends, as of cut vessels, are capped first."""
    from vtkmodules.util.numpy_support import numpy_to_vtk, numpy_to_vtkIdTypeArray, vtk_to_numpy
    from vtkmodules.vtkCommonCore import vtkPoints
    from vtkmodules.vtkCommonDataModel import vtkCellArray, vtkPolyData
    from vtkmodules.vtkImagingStencil import vtkImageStencilToImage, vtkPolyDataToImageStencil

    if not np.isfinite(points).all():
        raise ValueError("a point is not a number")
    points, triangles = _capped(*_welded(points, triangles))
    grid = covering(lattice, points, margin=1)
    # A slice through a vertex leaves the outline ambiguous, which the tiny shift avoids.
    indices = np.ascontiguousarray(grid.to_index(points)[:, ::-1]) + 1e-3
    vertices, cells, surface = vtkPoints(), vtkCellArray(), vtkPolyData()
    vertices.SetData(numpy_to_vtk(indices, deep=True))
    cells.SetData(3, numpy_to_vtkIdTypeArray(triangles.astype(np.int64).ravel(), deep=True))
    surface.SetPoints(vertices)
    surface.SetPolys(cells)
    stencil, image = vtkPolyDataToImageStencil(), vtkImageStencilToImage()
    stencil.SetInputData(surface)
    stencil.SetOutputWholeExtent([end for size in grid.shape[::-1] for end in (0, size - 1)])
    image.SetInputConnection(stencil.GetOutputPort())
    image.SetOutputScalarTypeToUnsignedChar()
    image.Update()
    inside = vtk_to_numpy(image.GetOutput().GetPointData().GetScalars()).reshape(grid.shape) > 0
    return grid.with_array(inside) if inside.any() else None


def _welded(points: np.ndarray, triangles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Only the points in use, with those at one place made one."""
    used, renumbered = np.unique(triangles, return_inverse=True)
    distinct, merged = np.unique(points[used], axis=0, return_inverse=True)
    return distinct, merged.ravel()[renumbered].reshape(-1, 3)


def _capped(points: np.ndarray, triangles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Closes each rim with a fan of triangles around its middle."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    count = len(points)
    edges = np.sort(triangles[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2).astype(np.int64), axis=1)
    keys, uses = np.unique(edges @ [count, 1], return_counts=True)
    first, second = np.divmod(keys[uses == 1], count)
    if not first.size:
        return points, triangles
    _, piece = connected_components(coo_array((np.ones(len(first)), (first, second)), (count, count)))
    _, rim = np.unique(piece[first], return_inverse=True)
    halfway = (points[first] + points[second]) / 2
    middles = np.stack([np.bincount(rim, column) / np.bincount(rim) for column in halfway.T], axis=1)
    return np.vstack([points, middles]), np.vstack([triangles, np.column_stack([first, second, count + rim])])
