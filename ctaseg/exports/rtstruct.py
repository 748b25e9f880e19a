"""The labels as a DICOM RT Structure Set, for workstations that load no other tool's SEG."""

from collections import defaultdict
from pathlib import Path
from typing import Any

import highdicom as hd
import numpy as np
from pydicom import Dataset, uid
from pydicom.dataelem import RawDataElement
from pydicom.tag import Tag

from ctaseg.exports.dicom_common import PRODUCT, long_string, series_arguments
from ctaseg.exports.job import Job
from ctaseg.exports.outlines import outlines
from ctaseg.findings import RESEARCH_USE
from ctaseg.images.parts import label_masks
from ctaseg.imports.source import SourceSlice
from ctaseg.labels import LABELS, Label

_SERIES_NUMBER = 9002
_STUDY_CLASS = "1.2.840.10008.3.1.2.3.1"  # retired, but what planning systems expect here


def write_rtstruct(job: Job, folder: Path) -> None:
    contours = defaultdict(list)
    for source, pixels in job.source.labelled_slices:
        for value, mask in label_masks(source.plane.with_array(pixels[None])).items():
            for outline in outlines(mask.array[0]):
                contours[value].append(_contour(mask.to_lps(np.insert(outline, 0, 0, axis=1)), source))
    labels = [LABELS[job.result.task][value] for value in sorted(contours)]
    dataset = _header(job)
    dataset.StructureSetROISequence = [_region(job, label) for label in labels]
    dataset.RTROIObservationsSequence = list(map(_observation, labels))
    dataset.ROIContourSequence = [
        _item(
            ReferencedROINumber=label.value,
            ROIDisplayColor=list(label.colour),
            ContourSequence=contours[label.value],
        )
        for label in labels
    ]
    dataset.save_as(folder / "rtstruct.dcm", enforce_file_format=True)


def _header(job: Job) -> Dataset:
    study = job.source.study
    dataset = hd.SOPClass(
        study_instance_uid=study.StudyInstanceUID,
        sop_class_uid=uid.RTStructureSetStorage,
        modality="RTSTRUCT",
        transfer_syntax_uid=uid.ImplicitVRLittleEndian,  # explicit lengths would limit a contour to 64 kB
        **series_arguments(job, _SERIES_NUMBER, "contours"),
    )
    dataset.update(Dataset({e.tag: e for e in study if e.keyword != "SeriesInstanceUID"}))
    dataset.StructureSetLabel = PRODUCT
    dataset.StructureSetName = dataset.SeriesDescription
    dataset.StructureSetDescription = RESEARCH_USE
    dataset.StructureSetDate = dataset.InstanceCreationDate
    dataset.StructureSetTime = dataset.InstanceCreationTime
    dataset.OperatorsName = ""
    dataset.ApprovalStatus = "UNAPPROVED"
    series = _item(
        SeriesInstanceUID=study.SeriesInstanceUID, ContourImageSequence=list(map(_image, job.source.slices))
    )
    referenced = _item(
        ReferencedSOPClassUID=_STUDY_CLASS,
        ReferencedSOPInstanceUID=study.StudyInstanceUID,
        RTReferencedSeriesSequence=[series],
    )
    dataset.ReferencedFrameOfReferenceSequence = [
        _item(FrameOfReferenceUID=study.FrameOfReferenceUID, RTReferencedStudySequence=[referenced])
    ]
    return dataset


def _region(job: Job, label: Label) -> Dataset:
    return _item(
        ROINumber=label.value,
        ReferencedFrameOfReferenceUID=job.source.study.FrameOfReferenceUID,
        ROIName=label.name,
        ROIGenerationAlgorithm="SEMIAUTOMATIC" if job.result.corrected else "AUTOMATIC",
        ROIGenerationDescription=long_string(job.model_name),
    )


def _observation(label: Label) -> Dataset:
    code = label.code
    return _item(
        ObservationNumber=label.value,
        ReferencedROINumber=label.value,
        RTROIIdentificationCodeSequence=[
            _item(CodeValue=code.value, CodingSchemeDesignator=code.scheme, CodeMeaning=code.meaning)
        ],
        RTROIInterpretedType="ORGAN",
        ROIInterpreter="",
    )


def _image(source: SourceSlice) -> Dataset:
    image = _item(ReferencedSOPClassUID=source.header.SOPClassUID, ReferencedSOPInstanceUID=source.instance)
    if source.frame is not None:
        image.ReferencedFrameNumber = source.frame
    return image


def _contour(points: np.ndarray, source: SourceSlice) -> Dataset:
    contour = _item(
        ContourImageSequence=[_image(source)],
        ContourGeometricType="CLOSED_PLANAR",
        NumberOfContourPoints=len(points),
    )
    # Handed over as bytes: pydicom would take seconds to make an object of each number.
    text = "\\".join(map(str, points.round(4).ravel().tolist())).encode()
    text += b" " * (len(text) % 2)
    contour["ContourData"] = RawDataElement(Tag("ContourData"), "DS", len(text), text, 0, True, True)
    contour.set_original_encoding(True, True, "iso8859")
    return contour


def _item(**attributes: Any) -> Dataset:
    item = Dataset()
    for keyword, value in attributes.items():
        setattr(item, keyword, value)
    return item
