"""A scan with its labels, to train on. It names nobody, yet shows which cases are of one patient."""

import hashlib
import hmac
import os
import secrets
from pathlib import Path

from ctaseg.atomic import write_json
from ctaseg.exports.job import Job
from ctaseg.images.files import write_image
from ctaseg.images.resample import resample_labels
from ctaseg.imports.dicom_values import patient_of
from ctaseg.imports.source import read_source_slices
from ctaseg.labels import LABELS
from ctaseg.names import folded
from ctaseg.results.origin import probe, state_folder
from ctaseg.scans import Scan, check_scan

FORMAT_VERSION = 1
SCAN, LABELS_FILE, CASE = "scan.nii.gz", "labels.nii.gz", "case.json"


def write_training_case(job: Job, folder: Path) -> None:
    assert job.scan is not None
    result, scan = job.result, check_scan(job.scan).volume
    standard = scan.standard()
    scan_key = hashlib.sha256(repr(probe(standard, standard)).encode()).hexdigest()[:12]
    patient = folded(job.patient or "") or _patient_id(job.scan)
    case = folder / f"training-case-{result.task}-{scan_key}"
    write_image(scan, case / SCAN)
    labels = result.labels if result.labels.same_grid(scan) else resample_labels(result.labels, scan)
    write_image(labels, case / LABELS_FILE)
    content = {
        "format_version": FORMAT_VERSION,
        "task": result.task,
        "patient_key": _pseudonym(patient) if patient else scan_key,
        "patient_known": bool(patient),
        "corrected": result.corrected,
        "model": result.model,
        "labels": {label.value: label.name for label in LABELS[result.task].values()},
    }
    write_json(case / CASE, content)


def _patient_id(scan: Scan) -> str:
    slices = read_source_slices(scan.dicom_files[:1])
    return patient_of(slices[0].header) if slices else ""


def _pseudonym(patient: str) -> str:
    """Keyed with a secret that stays behind: a plain hash of a record number is found by trying them all."""
    secret = os.environ.get("CTASEG_PSEUDONYM_SECRET") or _own_secret()
    return hmac.new(secret.encode(), patient.encode(), "sha256").hexdigest()[:16]


def _own_secret() -> str:
    path = state_folder() / "pseudonym-secret"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch(mode=0o600)
    if not path.stat().st_size:
        path.write_text(secrets.token_hex(32))
    return path.read_text().strip()
