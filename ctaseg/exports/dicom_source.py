"""The series that DICOM exports are tied to: its slices, their labels, and its valid attributes."""

from functools import cached_property
from typing import Any

import numpy as np
from pydicom import Dataset, config
from pydicom.datadict import dictionary_VR
from pydicom.valuerep import DSfloat, validate_value

from ctaseg.errors import InputError
from ctaseg.images.resample import corners, resample_labels
from ctaseg.images.volume import Volume
from ctaseg.imports.source import SourceSlice, read_source_slices
from ctaseg.scans import Scan

# A PACS files an object by these, so they are copied even if they break the standard.
_AS_THEY_ARE = ("PatientID", "PatientName", "StudyInstanceUID", "SeriesInstanceUID", "FrameOfReferenceUID")
_OR_EMPTY = (
    *("PatientBirthDate", "PatientSex", "StudyDate", "StudyTime", "StudyID", "AccessionNumber"),
    *("ReferringPhysicianName", "PositionReferenceIndicator"),
)
_IF_VALID = (
    "IssuerOfPatientID",
    "PatientAge",
    "StudyDescription",
    "PatientIdentityRemoved",
    "DeidentificationMethod",
)
_OF_EACH_IMAGE = ("SOPClassUID", "SOPInstanceUID", "Rows", "Columns", "NumberOfFrames", "Modality")
_GROUPS = ("SharedFunctionalGroupsSequence", "PerFrameFunctionalGroupsSequence")


class SourceSeries:
    def __init__(self, scan: Scan, labels: Volume) -> None:
        by_position = {tuple(s.plane.affine[:3, 3].round(2)): s for s in read_source_slices(scan.dicom_files)}
        self.slices = list(by_position.values())  # a multi-frame file may hold several phases
        self._scan = scan
        self._labels = labels.crop(labels.occupied_box())

    @cached_property
    def labelled_slices(self) -> list[tuple[SourceSlice, np.ndarray]]:
        """The slices that have labels, with these on their own pixels, whatever their tilt and spacing."""
        self._ensure_in_place()
        found = []
        for source in self.slices:
            near = self._labels.crop(self._labels.box_around(corners(source.plane)))
            if near.array.size and (pixels := resample_labels(near, source.plane).array[0]).any():
                found.append((source, pixels))
        if not found:
            raise InputError("The labels lie outside the DICOM series. Give the series that was segmented.")
        return found

    @cached_property
    def study(self) -> Dataset:
        """The patient and study attributes. An invalid one, such as an age of "65", is left out."""
        header, study = self.slices[0].header, Dataset()
        for keyword in _AS_THEY_ARE:
            if not header.get(keyword) and keyword.endswith("UID"):
                raise InputError(f"The DICOM series has no {keyword}, so nothing can be tied to it.")
            setattr(study, keyword, str(header.get(keyword) or ""))
        for keyword in (*_OR_EMPTY, *_IF_VALID):
            if (value := _valid(header, keyword)) or keyword in _OR_EMPTY:
                setattr(study, keyword, value)
        if "DeidentificationMethod" not in study:  # the two are only valid together
            study.pop("PatientIdentityRemoved", None)
        return study

    def images(self, slices: list[SourceSlice]) -> list[Dataset]:
        """One header for each file of these slices, with only what a derived object needs."""
        return [self._image(source) for source in {s.instance: s for s in slices}.values()]

    def _image(self, source: SourceSlice) -> Dataset:
        image = Dataset()
        image.update(self.study)
        for keyword in (*_OF_EACH_IMAGE, *_GROUPS):
            if keyword in source.header:
                image[keyword] = source.header[keyword]
        if source.frame is None:
            image.pop("NumberOfFrames", None)
            for keyword in ("ImagePositionPatient", "ImageOrientationPatient", "PixelSpacing"):
                setattr(
                    image,
                    keyword,
                    [DSfloat(str(v).strip(), auto_format=True) for v in source.header.get(keyword)],
                )
            image.SliceThickness = DSfloat(self.slice_gap, auto_format=True)
        return image

    @cached_property
    def slice_gap(self) -> float:
        """From the positions, since readers take a SEG's thickness for its spacing."""
        normal = self.slices[0].plane.affine[:3, 0]
        gaps = np.diff([source.plane.affine[:3, 3] @ normal for source in self.slices])
        return round(float(np.median(gaps)), 6) if gaps.size else 1.0

    def _ensure_in_place(self) -> None:
        """The voxels must still lie where the files say, or the export would land beside the anatomy."""
        if self._scan.description.get("resampled") and not self._scan.spacing_given:
            return
        planes = (self.slices[0].plane, self.slices[-1].plane)
        points = [
            plane.to_lps([0, *end]) for plane in planes for end in ((0, 0), np.array(plane.shape[1:]) - 1)
        ]
        indices = self._scan.volume.to_index(points)
        if np.abs(indices - indices.round()).max() > 0.2 or self._scan.spacing_given:
            raise InputError(
                "The scan was moved, resampled or given another spacing than its DICOM files have, so DICOM "
                "exports would not fit them. Segment the series as it is, or export NIfTI or STL."
            )


def _valid(header: Dataset, keyword: str) -> Any:
    value = str(header.get(keyword) or "")
    try:
        validate_value(dictionary_VR(keyword), value, config.RAISE)
    except ValueError:
        return ""
    return "" if keyword == "PatientSex" and value not in ("M", "F", "O") else value
