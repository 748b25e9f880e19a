"""The slices of a scan's DICOM files, which DICOM objects refer to one by one."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from pydicom import Dataset, dcmread

from ctaseg.errors import InputError
from ctaseg.images.volume import Volume
from ctaseg.imports.dicom_values import first_item
from ctaseg.imports.grids import empty_grid
from ctaseg.scans.records import File


@dataclass(frozen=True, eq=False)
class SourceSlice:
    header: Dataset
    frame: int | None  # counted from 1, in a multi-frame image
    plane: Volume  # an empty grid of this one slice

    @property
    def instance(self) -> str:
        return str(self.header.SOPInstanceUID)


def read_source_slices(files: Sequence[File]) -> list[SourceSlice]:
    """In order along their normal."""
    slices = []
    for file in files:
        try:
            with file.open("rb") as stream:
                header = dcmread(stream, stop_before_pixels=True, force=True)
        except OSError as error:
            raise InputError(f"The scan's DICOM file '{file.name}' is gone. Open the scan again.") from error
        multi_frame = "PerFrameFunctionalGroupsSequence" in header
        for number, frame in enumerate(frame_groups(header), start=1):
            slices.append(SourceSlice(header, number if multi_frame else None, _plane(header, frame)))
    return sorted(slices, key=lambda s: float(s.plane.affine[:3, 3] @ s.plane.affine[:3, 0]))


def frame_groups(dataset: Dataset) -> list[Dataset]:
    return list(dataset.get("PerFrameFunctionalGroupsSequence") or [Dataset()])


def frame_attribute(dataset: Dataset, frame: Dataset, group: str, keyword: str) -> Any:
    """From the frame's own functional group, the shared one, or the top level."""
    if frame and (value := first_item(frame, group).get(keyword)) is not None:
        return value
    if "SharedFunctionalGroupsSequence" in dataset:
        return first_item(dataset, "SharedFunctionalGroupsSequence", group).get(keyword, dataset.get(keyword))
    return dataset.get(keyword)


def pixel_steps(orientation: Sequence[float], spacing: Sequence[float]) -> np.ndarray:
    """The LPS vectors to the next row and to the next column."""
    return np.array(orientation, float).reshape(2, 3)[::-1] * np.array(spacing, float)[:, None]


def _plane(header: Dataset, frame: Dataset) -> Volume:
    steps = pixel_steps(
        frame_attribute(header, frame, "PlaneOrientationSequence", "ImageOrientationPatient"),
        frame_attribute(header, frame, "PixelMeasuresSequence", "PixelSpacing"),
    )
    corner = np.array(frame_attribute(header, frame, "PlanePositionSequence", "ImagePositionPatient"), float)
    normal = np.cross(steps[1], steps[0])
    affine = np.eye(4)
    affine[:3] = np.column_stack([normal / np.linalg.norm(normal), *steps, corner])
    return empty_grid((1, header.Rows, header.Columns), affine)
