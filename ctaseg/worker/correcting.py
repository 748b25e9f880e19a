"""The worker's requests for correcting a result, and for measuring and saving it afterwards."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ctaseg import corrections
from ctaseg.anatomy.analyse import analyse
from ctaseg.findings import Finding, renewed
from ctaseg.labels import Task
from ctaseg.progress import Progress
from ctaseg.results.folder import read_result, write_corrected
from ctaseg.results.records import Analysis
from ctaseg.results.stored import read_record
from ctaseg.scans import Scan
from ctaseg.worker.parcels import Parcel, Voxels
from ctaseg.worker.scans import Reference, load_scan
from ctaseg.worker.surfaces import reply_with

_lasting: dict[str, list[Finding]] = {}  # by result folder: those about the scan, which no correction changes


def measured(analysis: Analysis, task: Task, scan: Scan) -> Analysis:
    labels = analysis.labels.crop(analysis.labels.occupied_box(margin_mm=5))
    return analyse(task, labels, scan.volume, analysis, spacing_given=scan.spacing_given)


def outline(progress: Progress, parcel: str, into: str) -> dict[str, Any]:
    return reply_with(Parcel.read(parcel), into)


def correct(
    progress: Progress,
    scan: Reference,
    parcel: str,
    tool: str,
    points: list[list[float]],
    value: int,
    into: str,
) -> dict[str, Any]:
    """`value` is the new label, or the threshold in HU."""
    result = Parcel.read(parcel).unpacked()
    labels, lines, clicks = result.labels, result.centerlines, np.array(points)
    change = {
        "trace": lambda: corrections.trace_to(labels, load_scan(scan).volume, lines, *clicks),
        "cut": lambda: corrections.cut_beyond(labels, lines, *clicks),
        "rename": lambda: corrections.rename_from(labels, lines, clicks[0], value),
        "swap": lambda: corrections.swap_lumens(labels, lines, *clicks),
        "split": lambda: corrections.split_thrombus(labels, load_scan(scan).volume, value, lines, *clicks),
    }[tool]()
    labels.array[change.box] = change.labels
    corrected = replace(result, centerlines=change.centerlines, corrected=True)
    return reply_with(Parcel.of(corrected), into) | {"summary": change.summary}


def carry_over(progress: Progress, edited: str, onto: str | None, folder: str, into: str) -> dict[str, Any]:
    """Makes the differences between `edited` and the automatic result in `folder` in `onto` as well."""
    after = Parcel.read(edited).unpacked()
    before = read_result(Path(folder)).labels.oriented_like(after.labels.affine).array
    result = Parcel.read(onto).unpacked() if onto else after
    np.copyto(result.labels.array, after.labels.array, where=after.labels.array != before)
    return reply_with(Parcel.of(replace(result, corrected=True)), into)


def save_corrections(
    progress: Progress, scan: Reference, parcel: str, folder: str, reader: str, into: str
) -> dict[str, Any]:
    """Measures anew, and writes beside the automatic result."""
    result, source = Parcel.read(parcel).unpacked(), load_scan(scan)
    analysis = measured(result, result.task, source)
    if folder not in _lasting:
        automatic = read_result(Path(folder))
        about_labels = {finding.code for finding in measured(automatic, result.task, source).findings}
        _lasting[folder] = [finding for finding in automatic.findings if finding.code not in about_labels]
    result = replace(
        result,
        centerlines=analysis.centerlines,
        measurements=analysis.measurements,
        findings=renewed(analysis.findings, _lasting[folder]),
        corrected=True,
    )
    target = write_corrected(result, source.volume, Path(folder), reader, report=False)
    record = Parcel(result, Voxels.none()).write(Path(into) / "reply.npz")
    return {"parcel": record, "stored": read_record(target)["segmentation_sha256"]}
