"""Runs the writers, so that all their files appear or none does."""

import errno
import tempfile
import warnings
from collections.abc import Iterable
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from ctaseg.errors import InputError
from ctaseg.exports.formats import FORMATS, Format
from ctaseg.exports.job import Job
from ctaseg.labels import LABELS, Label
from ctaseg.results.origin import ensure_source_of
from ctaseg.results.records import Result
from ctaseg.results.stored import RECORD

if TYPE_CHECKING:
    from ctaseg.scans import Scan


def export(
    result: Result,
    scan: "Scan | None",
    formats: str | Iterable[str],
    folder: str | Path,
    *,
    identifiers: bool = False,
    overwrite: bool = False,
    patient: str | None = None,
) -> list[Path]:
    """Write the result into `folder` in these formats (the keys of `FORMATS`), and return the files.

    `identifiers` puts the patient's name and ID into the CSV, the JSON and the report.
    `patient` is any text that is the same for all of a patient's scans, for the key of a training case.
    """
    folder, chosen = Path(folder), formats_named(formats)
    job = Job(result, scan, identifiers, patient)
    _ensure_possible(job, chosen, folder)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".draft-", dir=folder) as drafts, warnings.catch_warnings():
            warnings.simplefilter("ignore")  # the DICOM libraries quote the patient's name in theirs
            for entry in chosen:
                resolve_name(f"{__package__}.{entry.writer}")(job, Path(drafts))
            written = _put_in_place(Path(drafts), folder, overwrite)
    except OSError as error:
        cause = "the disk is full" if error.errno == errno.ENOSPC else error.strerror or error
        raise InputError(
            f"Cannot write to {folder}: {cause}. Free some space, or choose another folder."
        ) from error
    if overwrite and FORMATS["stl"] in chosen:  # the surface of a branch that a correction has removed
        for stale in {folder / surface_name(label) for label in LABELS[result.task].values()} - set(written):
            stale.unlink(missing_ok=True)
    return written


def formats_named(keys: str | Iterable[str]) -> list[Format]:
    wanted = {
        part.strip().lower() for key in ([keys] if isinstance(keys, str) else keys) for part in key.split(",")
    }
    if not wanted or wanted - set(FORMATS):
        problem = f"There is no format '{min(wanted - set(FORMATS))}'" if wanted else "No format was chosen"
        raise InputError(f"{problem}. Choose among: {', '.join(FORMATS)}.")
    return [entry for key, entry in FORMATS.items() if key in wanted]


def surface_name(label: Label) -> str:
    return f"surface-{label.name.replace(' ', '-')}.stl"


def _ensure_possible(job: Job, chosen: list[Format], folder: Path) -> None:
    if (folder / RECORD).exists():
        raise InputError(f"{folder} is a result folder. Export into another, such as {folder / 'exports'}.")
    dicom_for = [entry.title for entry in chosen if entry.needs_dicom] + [
        "Naming the patient"
    ] * job.with_identifiers
    if dicom_for and not (job.scan and job.scan.dicom_files):
        raise InputError(f"{dicom_for[0]} needs the scan's DICOM series. Give its folder or zip (--source).")
    if job.scan is None and (entry := next((entry for entry in chosen if entry.needs_scan), None)):
        raise InputError(f"{entry.title} needs the scan that was segmented. Give it (--source).")
    if not job.result.labels.array.any():
        raise InputError("The segmentation is empty, so there is nothing to export.")
    if job.scan is not None:
        ensure_source_of(job.result, job.scan.volume)


def _put_in_place(drafts: Path, folder: Path, overwrite: bool) -> list[Path]:
    targets = {
        draft: folder / draft.relative_to(drafts) for draft in sorted(drafts.rglob("*")) if draft.is_file()
    }
    if not overwrite and (taken := next((path for path in targets.values() if path.exists()), None)):
        raise InputError(
            f"{taken} exists. Choose another folder, or ask for it to be replaced (--overwrite)."
        )
    for draft, target in targets.items():
        target.parent.mkdir(exist_ok=True)
        draft.replace(target)
    return list(targets.values())
