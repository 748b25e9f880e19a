"""Closed surfaces for Slicer's 3D view, made here so that its interface does not stall for them."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from vtkmodules.util.numpy_support import numpy_to_vtk, vtk_to_numpy
from vtkmodules.vtkCommonDataModel import vtkImageData
from vtkmodules.vtkFiltersCore import (
    vtkFlyingEdges3D,
    vtkTriangleMeshPointNormals,
    vtkWindowedSincPolyDataFilter,
)

from ctaseg.images.volume import Volume, swap_lps_ras
from ctaseg.worker.parcels import Parcel, Surface

_REMEMBERED = 40
_known: dict[
    object, Surface
] = {}  # a correction leaves most labels as they were, and Undo returns to older ones


def reply_with(parcel: Parcel, folder: str) -> dict[str, Any]:
    return {"parcel": with_surfaces(parcel).write(Path(folder) / "reply.npz")}


def with_surfaces(parcel: Parcel) -> Parcel:
    grid, surfaces = parcel.result.labels, {}
    for value in parcel.voxels.present():
        own = parcel.voxels.only(value)
        key: object = (own.checksum, grid.affine.tobytes(), grid.shape)
        surfaces[value] = _known[key] = _known.pop(key) if key in _known else surface_of(own.cropped(grid)[0])
    for key in list(_known)[:-_REMEMBERED]:
        del _known[key]
    return replace(parcel, surfaces=surfaces)


def surface_of(mask: Volume) -> Surface:
    padded = np.pad(mask.array != 0, 1).view(np.uint8)
    image = vtkImageData()
    image.SetDimensions(padded.shape[::-1])
    image.GetPointData().SetScalars(numpy_to_vtk(padded.ravel()))
    contour = vtkFlyingEdges3D()
    contour.SetInputData(image)
    contour.SetValue(0, 0.5)
    contour.ComputeNormalsOff()
    contour.ComputeScalarsOff()
    smoother = vtkWindowedSincPolyDataFilter()
    smoother.SetInputConnection(contour.GetOutputPort())
    smoother.SetPassBand(0.05)  # gentler than Slicer's default, which shrivels arteries two voxels wide
    smoother.NormalizeCoordinatesOn()
    smoother.Update()

    mesh = smoother.GetOutput()
    points = vtk_to_numpy(mesh.GetPoints().GetData())
    triangles = vtk_to_numpy(mesh.GetPolys().GetConnectivityArray()).reshape(-1, 3)
    points[:] = swap_lps_ras(mask.to_lps(points[:, ::-1] - 1))
    if np.linalg.det(mask.ijk_to_ras) < 0:  # a mirrored grid turns the surface inside out
        triangles[:] = triangles[:, ::-1].copy()
    normals = vtkTriangleMeshPointNormals()
    normals.SetInputData(mesh)
    normals.Update()
    return Surface(
        points.copy(), vtk_to_numpy(normals.GetOutput().GetPointData().GetNormals()).copy(), triangles.copy()
    )
