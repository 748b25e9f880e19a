"""The cohort table: one row for each study, made from what is on disk."""

from pathlib import Path
from typing import Any

from ctaseg.batch.ledger import Status, read_entry
from ctaseg.errors import InputError
from ctaseg.findings import Severity
from ctaseg.labels import LABELS, Branch, Task
from ctaseg.results.stored import corrected_folders, read_record
from ctaseg.review.spreadsheet import write_csv

FORMAT_VERSION = 1
TABLE = "cohort.csv"
_BRANCH_FIGURES = ("length_mm", "volume_ml", "median_diameter_mm")


def write_cohort(names: list[str], output: Path) -> None:
    """Looks again after writing, so that of several processes the last to write leaves the newest table."""
    written: list[dict[str, Any]] = []
    while (rows := [_row(name, output / name) for name in names]) != written:
        header = list({key: None for row in sorted(rows, key=len, reverse=True) for key in row})
        lines = ([*(row.get(key) for key in header), FORMAT_VERSION] for row in rows)
        write_csv(output / TABLE, [[*header, "format_version"], *lines])
        written = rows


def _row(name: str, folder: Path) -> dict[str, Any]:
    entry = read_entry(folder)
    row = {"study": name, "status": str(entry.status), "cause": entry.cause}
    if entry.status != Status.DONE:
        return row
    try:
        record = read_record(folder)
    except InputError as error:
        return row | {"status": str(Status.FAILED), "cause": str(error)}
    measurements = record["measurements"]
    return {
        **row,
        "urgent": " ".join(f["message"] for f in record["findings"] if f["severity"] == Severity.URGENT),
        "warnings": " ".join(f["code"] for f in record["findings"] if f["severity"] == Severity.WARNING),
        **_flat(measurements),
        **(_branches(measurements) if record["task"] == Task.CORONARY else {}),
        "series_number": record["source"].get("series_number"),
        "phase": record["source"].get("phase"),
        "has_corrections": bool(corrected_folders(folder)),
        "model": (record["model"] or {}).get("name"),
        "seconds": round(sum(record["seconds"].values()), 1),
    }


def _flat(measurements: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """Single figures. Of a figure with a place only the value is kept, and profiles not at all."""
    columns = {}
    for key, value in measurements.items():
        if isinstance(value, dict) and "value" not in value:
            columns |= _flat(value, f"{prefix}{key}.")
        elif not isinstance(value, list):
            columns[prefix + key] = value["value"] if isinstance(value, dict) else value
    return columns


def _branches(measurements: dict[str, Any]) -> dict[str, Any]:
    """The same columns for every heart, empty for a branch that it lacks."""
    found = {branch["label"]: branch for branch in measurements.get("branches", [])}
    return {
        f"{label.name}.{figure}": found.get(value, {}).get(figure)
        for value, label in LABELS[Task.CORONARY].items()
        if value != Branch.AORTIC_ROOT
        for figure in _BRANCH_FIGURES
    }
