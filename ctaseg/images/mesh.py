"""A mask's smooth, closed surface: the same in Slicer's 3D view and in an STL file."""

import numpy as np
from vtkmodules.util.numpy_support import numpy_to_vtk, vtk_to_numpy
from vtkmodules.vtkCommonDataModel import vtkImageData, vtkPolyData
from vtkmodules.vtkFiltersCore import vtkFlyingEdges3D, vtkWindowedSincPolyDataFilter

from ctaseg.images.volume import Volume

_PASS_BAND = 0.1  # takes the steps off, and leaves a vessel of two voxels its width


def mesh_of(mask: Volume) -> vtkPolyData:
    """In LPS millimetres, with triangles that face outwards."""
    padded = np.pad(mask.array != 0, 1).view(np.uint8)
    image, contour, smoother = vtkImageData(), vtkFlyingEdges3D(), vtkWindowedSincPolyDataFilter()
    image.SetDimensions(padded.shape[::-1])
    image.GetPointData().SetScalars(numpy_to_vtk(padded.ravel()))
    contour.SetInputData(image)
    contour.SetValue(0, 0.5)
    contour.ComputeNormalsOff()
    contour.ComputeScalarsOff()
    smoother.SetInputConnection(contour.GetOutputPort())
    smoother.SetPassBand(_PASS_BAND)
    smoother.NormalizeCoordinatesOn()
    smoother.Update()
    points, triangles = arrays_of(mesh := smoother.GetOutput())
    points[:] = mask.to_lps(points[:, ::-1] - 1)
    if np.linalg.det(mask.ijk_to_lps) < 0:  # a mirrored grid turns the surface inside out
        triangles[:] = triangles[:, ::-1].copy()
    return mesh


def arrays_of(mesh: vtkPolyData) -> tuple[np.ndarray, np.ndarray]:
    """Views of its points [n, 3] and of its triangles' corners [m, 3]."""
    corners = vtk_to_numpy(mesh.GetPolys().GetConnectivityArray())
    return vtk_to_numpy(mesh.GetPoints().GetData()), corners.reshape(-1, 3)
