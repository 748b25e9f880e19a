"""DICOM RT Structure Sets: closed contours become masks, and open ones centerlines."""

from collections import defaultdict
from typing import Any

import numpy as np
from pydicom import Dataset

from ctaseg.images.volume import Volume
from ctaseg.imports.dicom_values import code_of, identity_of
from ctaseg.imports.grids import empty_grid
from ctaseg.imports.reference import Reference
from ctaseg.imports.stacking import Patch, Stack
from ctaseg.imports.structures import Contents, Structure, traced

_CONTOUR_DATA = 0x30060050
_OBLIQUE_PIXEL_MM = 0.25


def read_rtstruct(dataset: Dataset, reference: Reference) -> Contents:
    names = {int(roi.ROINumber): roi.get("ROIName") for roi in dataset.StructureSetROISequence}
    codes = {
        int(observation.ReferencedROINumber): code_of(observation, "RTROIIdentificationCodeSequence")
        for observation in dataset.get("RTROIObservationsSequence", [])
    }
    structures: list[Structure] = []
    outlined: list[tuple[dict[str, Any], list[np.ndarray]]] = []
    for roi in dataset.get("ROIContourSequence", []):
        number = int(roi.ReferencedROINumber)
        name = str(names.get(number) or f"ROI {number}")
        colour = tuple(map(int, roi.ROIDisplayColor)) if roi.get("ROIDisplayColor") else None
        contours = [
            (c.get("ContourGeometricType") or "CLOSED", _points(c)) for c in roi.get("ContourSequence", [])
        ]
        structures += [
            traced(name, points) for kind, points in contours if "OPEN" in kind and len(points) > 1
        ]
        if closed := [points for kind, points in contours if "CLOSED" in kind and len(points) > 2]:
            outlined.append(
                ({"name": name, "code": codes.get(number), "number": number, "colour": colour}, closed)
            )
    if outlined:
        masks = _masks([polygons for _, polygons in outlined], reference)
        structures += [
            Structure(mask=mask, **fields) for (fields, _), mask in zip(outlined, masks, strict=True)
        ]
    return Contents(structures, identity=identity_of(dataset))


def _points(contour: Dataset) -> np.ndarray:
    """Parsed from the bytes: pydicom would make an object of each of up to a million numbers."""
    raw = contour.get_item(_CONTOUR_DATA)
    text = raw.value.strip(b" \0") if raw and raw.value else b""
    return np.array(text.split(b"\\") if text else [], float).reshape(-1, 3)


def _masks(regions: list[list[np.ndarray]], reference: Reference) -> list[Volume | None]:
    everything = [polygon for polygons in regions for polygon in polygons]
    lattice = _lattice_along(max(everything, key=lambda polygon: np.linalg.norm(_area(polygon))), reference)
    steps = lattice.affine[:3, 1:3].T
    patches, corners = [], []
    for polygons in regions:
        planes = defaultdict(list)
        for polygon in polygons:
            indices = lattice.to_index(polygon)
            planes[round(float(indices[:, 0].mean()), 2)].append(indices[:, 1:])
        corners += [lattice.to_lps([height, 0, 0]) for height in planes]
        filled = {height: fill_polygons(outlines) for height, outlines in planes.items()}
        cut = [
            Patch.cut_from(pixels, lattice.to_lps([h, *low]), steps) for h, (pixels, low) in filled.items()
        ]
        patches.append([patch for patch in cut if patch])
    thickness = float(lattice.spacing[0])
    stack = Stack(
        steps, np.array(corners), (1, 1), thickness=thickness, source_corners=reference.slice_corners
    )
    return [stack.mask(found) for found in patches]


def _area(polygon: np.ndarray) -> np.ndarray:
    centred = polygon - polygon[0]
    return np.cross(centred, np.roll(centred, -1, axis=0)).sum(axis=0) / 2


def _lattice_along(polygon: np.ndarray, reference: Reference) -> Volume:
    """Voxels whose slices are parallel to the contours: the scan's own, if they can be."""
    normal = _area(polygon) / np.linalg.norm(_area(polygon))
    for order in ([0, 1, 2, 3], [1, 0, 2, 3], [2, 0, 1, 3]):
        turned = empty_grid((1, 1, 1), reference.lattice.affine[:, order])
        if np.abs(normal @ turned.affine[:3, 1:3] / turned.spacing[1:]).max() < 2e-3:
            return turned
    across = np.linalg.svd(normal[None])[2][1:] * _OBLIQUE_PIXEL_MM
    affine = np.eye(4)
    affine[:3] = np.column_stack([normal, *across, polygon[0]])
    return empty_grid((1, 1, 1), affine)


def fill_polygons(polygons: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """The pixels inside an odd number of them, so that holes stay; and the index of the first pixel."""
    starts = np.concatenate(polygons)
    ends = np.concatenate([np.roll(polygon, -1, axis=0) for polygon in polygons])
    low = np.floor(starts.min(axis=0)).astype(int)
    size = np.ceil(starts.max(axis=0)).astype(int) - low + 2
    crossings = np.zeros(empty_grid(size, np.eye(4)).shape, np.uint8)
    starts, ends = starts - low, ends - low
    top, bottom = np.sort(np.ceil([starts[:, 0], ends[:, 0]]).astype(int), axis=0)
    edge = np.repeat(np.arange(len(top)), bottom - top)
    rows = top[edge] + np.arange(len(edge)) - np.searchsorted(edge, edge)
    share = (rows - starts[edge, 0]) / (ends[edge, 0] - starts[edge, 0])
    columns = np.ceil(starts[edge, 1] + share * (ends[edge, 1] - starts[edge, 1])).astype(int)
    np.add.at(crossings, (rows, columns), 1)
    return (np.cumsum(crossings, axis=1, dtype=np.uint8) & 1).view(bool), low
