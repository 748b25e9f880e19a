"""Between Slicer's volume nodes and the engine's volumes.

The engine works in a node's own coordinates. Results go under the node's transform, so they stay on the
anatomy whether that is linear or not, and exports keep the DICOM's coordinates.
"""

import json
from pathlib import Path
from typing import Any

import numpy as np
import slicer
import vtk
from numpy.typing import ArrayLike
from slicer.i18n import tr as _
from vtk.util.numpy_support import numpy_to_vtk

from ctaseg.errors import InputError
from ctaseg.images.limits import ensure_within_limit
from ctaseg.images.volume import Volume, swap_lps_ras
from CTASegCommon import application
from CTASegCommon.application import Node
from CTASegCommon.jobs.job import breath
from CTASegCommon.jobs.scratch import Scratch

SOURCE = "CTASeg.Source"  # on a volume that the engine read: what it knows of the files
_BYTES_AT_ONCE = 16 << 20


def in_scene(node: Node) -> bool:
    return node is not None and bool(slicer.mrmlScene.IsNodePresent(node))


def volume_of(node: Node) -> Volume:
    """A view of the node's voxels."""
    image = node.GetImageData()
    if not image or not image.GetNumberOfPoints() or image.GetNumberOfScalarComponents() != 1:
        raise InputError(_("'{name}' is not a CT volume. Choose the scan.").format(name=node.GetName()))
    matrix = vtk.vtkMatrix4x4()
    node.GetIJKToRASMatrix(matrix)
    return Volume.from_ijk_to_ras(slicer.util.arrayFromVolume(node), slicer.util.arrayFromVTKMatrix(matrix))


def state_of(node: Node) -> object:
    """Differs once the node's voxels or geometry have changed."""
    image = node.GetImageData()
    return image and (image.GetPointData().GetMTime(), volume_of(node).affine.tolist())


def image_data(array: np.ndarray, kind: type = vtk.vtkImageData) -> Any:
    """Shares the array's memory, and keeps it alive."""
    image = kind()
    image.SetDimensions(array.shape[::-1])
    image.GetPointData().SetScalars(numpy_to_vtk(array.reshape(-1)))
    return image


def put_volume(node: Node, volume: Volume) -> None:
    node.SetIJKToRASMatrix(slicer.util.vtkMatrixFromArray(volume.ijk_to_ras))
    node.SetAndObserveImageData(image_data(np.ascontiguousarray(volume.array)))


def add_volume(volume: Volume, name: str, window: tuple[float, float], *, helper: bool = False) -> Node:
    """With a fixed window, since Slicer would stall on the histogram that finds one."""
    node = (
        add_helper("vtkMRMLScalarVolumeNode", name) if helper else add_node("vtkMRMLScalarVolumeNode", name)
    )
    node.CreateDefaultDisplayNodes()
    node.GetDisplayNode().SetSaveWithScene(not helper)
    set_window(node, window)
    put_volume(node, volume)
    return node


def add_node(class_name: str, name: str) -> Node:
    return slicer.mrmlScene.AddNewNodeByClass(class_name, slicer.mrmlScene.GenerateUniqueName(name))


def add_helper(class_name: str, name: str) -> Node:
    """A node that only serves a view: unlisted and unsaved."""
    node = getattr(slicer, class_name)()
    node.SetName(name)
    node.SetHideFromEditors(True)
    node.SetSaveWithScene(False)
    return slicer.mrmlScene.AddNode(node)


def remove_node(node: Node) -> None:
    """With its display and storage nodes."""
    if in_scene(node):
        own = [node.GetDisplayNode(), node.GetStorageNode()] if node.IsA("vtkMRMLDisplayableNode") else []
        for each in filter(None, [node, *own]):
            if in_scene(each):
                slicer.mrmlScene.RemoveNode(each)


def set_window(node: Node, width_and_level: tuple[float, float]) -> None:
    node.CreateDefaultDisplayNodes()
    node.GetDisplayNode().SetAutoWindowLevel(False)
    node.GetDisplayNode().SetWindowLevel(*width_and_level)


def to_world(node: Node, lps: ArrayLike) -> np.ndarray:
    world = [0.0] * 3
    node.TransformPointToWorld(swap_lps_ras(lps).tolist(), world)
    return np.array(world)


def from_world(node: Node, ras: ArrayLike) -> np.ndarray:
    own = [0.0] * 3
    node.TransformPointFromWorld(np.asarray(ras, float).tolist(), own)
    return swap_lps_ras(own)


def _pieces(array: np.ndarray) -> list[np.ndarray]:
    return np.array_split(array, min(array.nbytes // _BYTES_AT_ONCE + 1, len(array)))


class ScanFile:
    """A volume node's voxels in an uncompressed file, for the worker. Copied in pieces, to avoid a stall."""

    def __init__(self, scratch: Scratch) -> None:
        self._folder = scratch.folder()
        self.path = Path(self._folder.name) / "scan.raw"
        self.node: Node = None
        self._state: object = None

    @property
    def current(self) -> bool:
        """Whether the node is still in the scene, and still holds what the file does."""
        return in_scene(self.node) and self._state == state_of(self.node) and self.path.exists()

    def reference(self) -> dict[str, Any]:
        volume = volume_of(self.node)
        source = json.loads(self.node.GetAttribute(SOURCE) or "{}")
        return (
            {"dicom_files": application.dicom_files(self.node)}
            | source
            | {
                "file": str(self.path),
                "shape": volume.shape,
                "dtype": volume.array.dtype.str,
                "affine": volume.affine.tolist(),
            }
        )

    async def write(self, node: Node) -> None:
        array = volume_of(node).array
        ensure_within_limit(array.shape, "The scan")
        self.node = node
        self._state = state_of(self.node)
        with self.path.open("wb") as file:
            for piece in _pieces(array):
                file.write(piece.data)
                await breath()

    async def read(self, reference: dict[str, Any], name: str, window: tuple[float, float]) -> None:
        """Makes a node of what the worker wrote to `path`."""
        array = np.empty(reference["shape"], reference["dtype"])
        with self.path.open("rb") as file:
            for piece in _pieces(array):
                file.readinto(piece.data)
                await breath()
        self.node = add_volume(Volume(array, np.array(reference["affine"])), name, window)
        self.node.SetAttribute(SOURCE, json.dumps(reference["source"]))
        self._state = state_of(self.node)

    def remove(self) -> None:
        self._folder.cleanup()
