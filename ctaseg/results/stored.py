"""The names in a result folder, and its result.json. Light: Slicer's own process may import this."""

import hashlib
import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from ctaseg import __version__
from ctaseg.errors import InputError, damage, ensure_not_newer
from ctaseg.findings import RESEARCH_USE, Finding
from ctaseg.images.volume import Volume, no_voxels
from ctaseg.labels import Task
from ctaseg.names import file_name, folded
from ctaseg.results.records import Centerline, Result

FORMAT_VERSION = 1
SEGMENTATION, RECORD, REPORT = "segmentation.seg.nrrd", "result.json", "report.html"
_CORRECTED = "corrected"


def corrected_folder(folder: Path, reader: str = "") -> Path:
    """Where a reader's corrections of the result in `folder` are kept. It is a result folder itself."""
    name = folded(reader)
    return folder / (f"{_CORRECTED}-{file_name(name, letters=24, digits=6)}" if name else _CORRECTED)


def corrected_folders(folder: Path) -> list[Path]:
    return sorted(path.parent for path in folder.glob(f"{_CORRECTED}*/{SEGMENTATION}"))


def file_checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def was_edited(folder: Path) -> bool:
    """Whether the segmentation is another than the one that result.json describes."""
    return file_checksum(folder / SEGMENTATION) != read_record(folder).get("segmentation_sha256")


def read_record(folder: Path) -> dict[str, Any]:
    """result.json as plain values."""
    path = folder / RECORD
    if not path.is_file():
        raise InputError(f"{folder} holds no {RECORD}. Give a folder that 'segment' or 'label' wrote.")
    try:
        record = json.loads(path.read_bytes())
        ensure_not_newer(record["format_version"], FORMAT_VERSION, path)
    except (ValueError, KeyError, TypeError) as error:
        raise _damaged(folder, error) from error
    return record


def read_without_labels(folder: Path) -> Result:
    """The result as result.json has it. Its `labels` are an empty volume on the right grid."""
    record = read_record(folder)
    try:
        return result_from_record(record)
    except (ValueError, KeyError, TypeError) as error:
        raise _damaged(folder, error) from error


def result_from_record(record: dict[str, Any]) -> Result:
    empty = no_voxels(record["grid"]["size_ijk"][::-1])
    return Result(
        labels=Volume.from_ijk_to_lps(empty, record["grid"]["ijk_to_lps"]),
        centerlines=[centerline_from_json(line) for line in record["centerlines"]],
        measurements=record["measurements"],
        findings=list(map(Finding.from_json, record["findings"])),
        task=Task(record["task"]),
        **{name: record[name] for name in ("model", "device", "seconds", "source", "corrected")},
    )


def record_of(result: Result) -> dict[str, Any]:
    """All but the voxels, as plain JSON values."""
    return {
        "format_version": FORMAT_VERSION,
        "ctaseg_version": __version__,
        "notice": RESEARCH_USE,
        "task": result.task,
        "corrected": result.corrected,
        "model": result.model,
        "device": result.device,
        "seconds": dict(result.seconds),
        "source": result.source,
        "findings": [asdict(finding) for finding in result.findings],
        "measurements": result.measurements,
        "grid": {"size_ijk": result.labels.shape[::-1], "ijk_to_lps": result.labels.ijk_to_lps.tolist()},
        "centerlines": [centerline_to_json(line) for line in result.centerlines],
    }


def centerline_to_json(line: Centerline) -> dict[str, Any]:
    return {
        "name": line.name,
        "label": int(line.label),
        "parent": None if line.parent is None else int(line.parent),
        "points_lps_mm": line.points.astype(float).round(3).tolist(),
        "radii_mm": [round(radius, 3) if np.isfinite(radius) else None for radius in line.radii.tolist()],
    }


def centerline_from_json(content: dict[str, Any]) -> Centerline:
    points = np.array(content["points_lps_mm"], float).reshape(-1, 3)
    radii = np.array(content["radii_mm"], float)  # null becomes NaN
    return Centerline(content["name"], content["label"], points, radii, content["parent"])


def _damaged(folder: Path, error: Exception) -> InputError:
    return InputError(f"{folder / RECORD} is damaged ({damage(error)}). Segment the scan again.")
