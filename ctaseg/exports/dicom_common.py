"""What each DICOM export says about itself: who made it, with which model, and for research only."""

from typing import Any

from highdicom import UID
from pydicom.sr.coding import Code as CodedValue

from ctaseg import __version__
from ctaseg.exports.job import Job
from ctaseg.labels import Code

PRODUCT = "CTASeg"
_LONG_STRING_BYTES = 64


def coded(code: Code) -> CodedValue:
    return CodedValue(code.value, code.scheme, code.meaning)


def long_string(text: str) -> str:
    """As much of the text as DICOM's LO holds."""
    return text.replace("\\", "/").encode()[:_LONG_STRING_BYTES].decode(errors="ignore").strip()


def model_version(job: Job) -> str:
    return f"{__version__} {job.result.model['checksum'][:12]}" if job.result.model else __version__


def series_arguments(job: Job, number: int, kind: str) -> dict[str, Any]:
    """For highdicom's constructors. Each object is a new series of the scan's study."""
    return {
        "series_instance_uid": UID(),
        "sop_instance_uid": UID(),
        "series_number": number,
        "instance_number": 1,
        "series_description": f"{PRODUCT} {job.result.task} {kind}, {job.status}, research use",
        "manufacturer": PRODUCT,
        "manufacturer_model_name": long_string(f"{PRODUCT} {job.model_name}"),
        "software_versions": model_version(job),
        "device_serial_number": "0",
        "specific_character_set": "ISO_IR 192",
    }
