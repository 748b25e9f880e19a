"""A result as a folder of three files, which appear whole or not at all."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

from ctaseg.atomic import replacing, write_json
from ctaseg.errors import InputError
from ctaseg.findings import renewed
from ctaseg.images.files import read_image
from ctaseg.images.volume import Volume
from ctaseg.results.origin import PROBE, probe
from ctaseg.results.records import Result
from ctaseg.results.seg_nrrd import write_seg_nrrd
from ctaseg.results.stored import (
    RECORD,
    REPORT,
    SEGMENTATION,
    corrected_folder,
    corrected_folders,
    file_checksum,
    read_record,
    read_without_labels,
    record_of,
    was_edited,
)


def ensure_replaceable(folder: Path) -> None:
    """Refuse a folder in which a new result would displace a person's work."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Give a folder for the result.")
    if corrected_folders(folder) or _holds_own_corrections(folder):
        raise InputError(
            f"{folder} holds a segmentation that a person has corrected. "
            "Choose another folder, or ask for it to be replaced (--overwrite)."
        )


def write_result(
    result: Result, scan: Volume | None, folder: Path, overwrite: bool = False, *, report: bool = True
) -> None:
    """`scan` is in HU, for the report's pictures. `overwrite` allows replacing a corrected result.

    A caller that wants to show the labels first passes `report=False`, and calls `write_report` later.
    """
    started = time.perf_counter()
    if not overwrite:
        ensure_replaceable(folder)
    with (  # the drafts take their places in the reverse of this order
        replacing(folder / RECORD) as record_draft,
        replacing(folder / SEGMENTATION) as segmentation_draft,
        replacing(folder / REPORT) if report else nullcontext() as report_draft,
    ):
        with ThreadPoolExecutor(1) as pool:
            packing = pool.submit(write_seg_nrrd, result.labels, result.task, segmentation_draft)
            if report_draft:
                report_draft.write_text(_report(result, scan), "utf-8")
            packing.result()
        record = record_of(result)
        record["segmentation_sha256"] = file_checksum(segmentation_draft)
        if scan is not None and PROBE not in result.source:
            record["source"] = result.source | {PROBE: probe(scan, result.labels)}
        record["seconds"].setdefault("write", round(time.perf_counter() - started, 3))
        write_json(record_draft, record)
        _set_aside(corrected_folders(folder))
        for name in (RECORD, REPORT):  # so that they never describe another run's labels
            (folder / name).unlink(missing_ok=True)


def write_report(result: Result, scan: Volume | None, folder: Path) -> None:
    with replacing(folder / REPORT) as draft:
        draft.write_text(_report(result, scan), "utf-8")


def write_corrected(
    result: Result, scan: Volume | None, folder: Path, reader: str = "", *, report: bool = True
) -> Path:
    """Keep a reader's latest corrections beside the automatic result in `folder`; returns their folder."""
    target = corrected_folder(folder, reader)
    write_result(replace(result, corrected=True), scan, target, overwrite=True, report=report)
    return target


def read_result(folder: Path, scan: Volume | None = None) -> Result:
    """If the segmentation was edited and saved over, the result counts as corrected and is measured anew."""
    result = read_without_labels(folder)
    if not (folder / SEGMENTATION).is_file():
        raise InputError(f"{folder} has lost its {SEGMENTATION}. Segment the scan again.")
    if was_edited(folder):
        return _edited(result, scan, folder / SEGMENTATION)
    return replace(result, labels=read_image(folder / SEGMENTATION))


def _edited(result: Result, scan: Volume | None, path: Path) -> Result:
    from ctaseg.anatomy.analyse import analyse
    from ctaseg.imports.edited import read_edited_labels

    labels = read_edited_labels(path, result.task, result.labels)
    analysis = analyse(result.task, labels, scan, result)
    # What was said of the scan still holds, and nothing tells it from what was said of the old labels.
    earlier = [
        replace(finding, message=f"Said of the automatic result: {finding.message}")
        for finding in result.findings
    ]
    return replace(
        result,
        labels=labels,
        centerlines=analysis.centerlines,
        measurements=analysis.measurements,
        findings=renewed(analysis.findings, earlier),
        corrected=True,
    )


def _report(result: Result, scan: Volume | None) -> str:
    from ctaseg.reports.page import render_report  # slow to import, so the labels are packed meanwhile

    return render_report(result, scan)


def _holds_own_corrections(folder: Path) -> bool:
    if not (folder / SEGMENTATION).exists():
        return False
    try:
        return bool(read_record(folder).get("corrected")) or was_edited(folder)
    except InputError:
        return True  # nothing shows that the segmentation is automatic


def _set_aside(corrections: list[Path]) -> None:
    """Corrections of an earlier run are kept, but no longer pass for corrections of this one."""
    for path in corrections:
        path.rename(path.with_name(f"replaced-{time.strftime('%Y%m%d-%H%M%S')}-{path.name}"))
