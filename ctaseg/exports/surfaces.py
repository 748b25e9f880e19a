"""Each label's surface as a binary STL file, in LPS millimetres."""

from pathlib import Path

import numpy as np
from vtkmodules.util.numpy_support import numpy_to_vtk, vtk_to_numpy
from vtkmodules.vtkCommonDataModel import vtkImageData
from vtkmodules.vtkFiltersCore import vtkWindowedSincPolyDataFilter
from vtkmodules.vtkFiltersGeneral import vtkDiscreteFlyingEdges3D

from ctaseg.anatomy.curves import unit
from ctaseg.exports.job import Job
from ctaseg.exports.writing import surface_name
from ctaseg.images.parts import label_masks
from ctaseg.images.volume import Volume
from ctaseg.labels import LABELS

_HEADER = b"CTASeg, for research use. SPACE=LPS".ljust(80)  # Slicer reads the convention from here
_FACET = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("attributes", "<u2")])
_PASS_BAND = 0.1  # takes the steps off, and leaves a vessel of two voxels its width


def write_surfaces(job: Job, folder: Path) -> None:
    """Written here and not by VTK, which does not raise when the disk is full."""
    for value, mask in label_masks(job.result.labels).items():
        corners = _triangles(mask)
        facets = np.zeros(len(corners), _FACET)
        facets["corners"] = corners
        facets["normal"] = unit(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]))
        content = _HEADER + len(facets).to_bytes(4, "little") + facets.tobytes()
        (folder / surface_name(LABELS[job.result.task][value])).write_bytes(content)


def _triangles(mask: Volume) -> np.ndarray:
    """LPS corners [n, 3, 3] of a closed surface that faces outwards."""
    padded = np.pad(mask.array, 1).view(np.uint8)
    image, outline, smoother = vtkImageData(), vtkDiscreteFlyingEdges3D(), vtkWindowedSincPolyDataFilter()
    image.SetDimensions(padded.shape[::-1])
    image.GetPointData().SetScalars(numpy_to_vtk(padded.ravel(), deep=True))
    outline.SetInputData(image)
    outline.SetValue(0, 1)
    outline.ComputeNormalsOff()
    smoother.SetInputConnection(outline.GetOutputPort())
    smoother.SetPassBand(_PASS_BAND)
    smoother.NormalizeCoordinatesOn()
    smoother.Update()
    surface = smoother.GetOutput()
    points = mask.to_lps(vtk_to_numpy(surface.GetPoints().GetData())[:, ::-1] - 1)
    triangles = vtk_to_numpy(surface.GetPolys().GetConnectivityArray()).reshape(-1, 3)
    return points[triangles if np.linalg.det(mask.ijk_to_lps) > 0 else triangles[:, ::-1]]
