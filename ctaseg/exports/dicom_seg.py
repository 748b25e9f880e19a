"""The labels as a binary DICOM Segmentation, with frames the size of the source images."""

from pathlib import Path
from typing import Any

import highdicom as hd
import numpy as np

from ctaseg.exports.dicom_common import coded, long_string, model_version, series_arguments
from ctaseg.exports.dicom_source import SourceSeries
from ctaseg.exports.job import Job
from ctaseg.findings import RESEARCH_USE
from ctaseg.imports.source import SourceSlice
from ctaseg.labels import CATEGORY, LABELS, Code, Label

_SERIES_NUMBER = 9001
_ALGORITHM_FAMILY = Code("DCM", "123110", "Artificial Intelligence")


def write_seg(job: Job, folder: Path) -> None:
    slices, pixels = zip(*job.source.labelled_slices, strict=True)
    values = sorted({int(value) for frame in pixels for value in np.unique(frame[frame > 0])})
    numbers = np.zeros(256, np.uint8)  # DICOM numbers the segments from 1, without gaps
    numbers[values] = np.arange(1, len(values) + 1)
    table = LABELS[job.result.task]
    segmentation = hd.seg.Segmentation(
        pixel_array=np.stack([numbers[frame] for frame in pixels]),
        segmentation_type="BINARY",
        segment_descriptions=[_description(job, table[value], int(numbers[value])) for value in values],
        content_label=job.status.upper(),
        content_description=RESEARCH_USE,
        **_sources(job.source, list(slices)),
        **series_arguments(job, _SERIES_NUMBER, "SEG"),
    )
    # highdicom prefers the source's measures, which may lack a thickness or disagree with the positions.
    shared = segmentation.SharedFunctionalGroupsSequence[0]
    shared.PixelMeasuresSequence = _measures(job.source)
    segmentation.save_as(folder / "segmentation.dcm", enforce_file_format=True)
    job.segmentation = segmentation


def _description(job: Job, label: Label, number: int) -> hd.seg.SegmentDescription:
    return hd.seg.SegmentDescription(
        segment_number=number,
        segment_label=label.name,
        segmented_property_category=coded(CATEGORY),
        segmented_property_type=coded(label.code),
        algorithm_type="SEMIAUTOMATIC" if job.result.corrected else "AUTOMATIC",
        algorithm_identification=hd.AlgorithmIdentificationSequence(
            long_string(job.model_name), coded(_ALGORITHM_FAMILY), model_version(job)
        ),
        tracking_id=label.name,
        tracking_uid=hd.UID(),
        display_color=hd.color.CIELabColor.from_rgb(*label.colour),
    )


def _measures(series: SourceSeries) -> hd.PixelMeasuresSequence:
    spacing = series.slices[0].plane.spacing[1:].round(6).tolist()
    return hd.PixelMeasuresSequence(spacing, series.slice_gap, series.slice_gap)


def _sources(series: SourceSeries, slices: list[SourceSlice]) -> dict[str, Any]:
    """All the series' images are named, so that a viewer finds the whole scan."""
    own = series.images(slices)
    own = own if slices[0].frame is None else own[:1]
    instances = {image.SOPInstanceUID for image in own}
    others = series.images([source for source in series.slices if source.instance not in instances])
    plane = slices[0].plane
    arguments = {
        "source_images": own,
        "further_source_images": others or None,
        "pixel_measures": _measures(series),
    }
    if slices[0].frame is None:
        return arguments
    orientation = (plane.affine[:3, [2, 1]] / plane.spacing[[2, 1]]).T.ravel().round(8).tolist()
    return arguments | {
        "plane_orientation": hd.PlaneOrientationSequence("PATIENT", orientation),
        "plane_positions": [
            hd.PlanePositionSequence("PATIENT", s.plane.affine[:3, 3].tolist()) for s in slices
        ],
    }
