"""Ties a result to the scan that it was made from, without putting an identifier into the result."""

import hashlib
import json
import os
from contextlib import suppress
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from ctaseg.atomic import write_json
from ctaseg.errors import InputError
from ctaseg.images.resample import sample
from ctaseg.images.volume import Volume
from ctaseg.results.records import Result
from ctaseg.results.stored import FORMAT_VERSION, read_record

PROBE = "probe_hu"


def probe(scan: Volume, grid: Volume) -> list[int]:
    """The scan's values at 64 voxels of `grid`. Their noise tells even two phases of one series apart."""
    indices = np.floor(np.array(list(product((0.3, 0.43, 0.57, 0.7), repeat=3))) * grid.shape)
    return sample(scan, grid.to_lps(indices), order=0, outside=0).astype(int).tolist()


def is_source_of(result: Result, scan: Volume) -> bool:
    if PROBE not in result.source:  # a mask that came without a scan: only its place can be checked
        occupied = result.labels.crop(result.labels.occupied_box())
        return bool(scan.contains(occupied.to_lps([np.zeros(3), np.array(occupied.shape) - 1])).all())
    stored = np.array(result.source[PROBE])
    # Reading may have corrected an offset, and padding among the darker half.
    differences = (np.array(probe(scan, result.labels)) - stored)[stored >= np.median(stored)]
    return bool(np.mean(np.abs(differences - np.median(differences)) <= 2) >= 0.8)


def ensure_source_of(result: Result, scan: Volume) -> None:
    if not is_source_of(result, scan):
        raise InputError(
            "This scan is not the one that was segmented: it is another patient, series or phase, or was "
            "resampled. Give the original (--source, --series, --phase)."
        )


def remember_source(folder: Path, source: Path) -> None:
    """Note where the scan of the result in `folder` lies, so that `export` need not ask.

    A path often holds a patient's name, so the note stays with this user and not with the result.
    """
    with suppress(OSError):  # without the note, `export` asks
        note = {"format_version": FORMAT_VERSION, "path": str(source.resolve())}
        write_json(_note_path(read_record(folder)["source"]), note)


def remembered_source(result: Result) -> Path | None:
    with suppress(OSError, ValueError, KeyError):
        path = Path(json.loads(_note_path(result.source).read_bytes())["path"])
        if path.exists():
            return path
    return None


def state_folder() -> Path:
    """Where this user's notes are kept."""
    from platformdirs import user_state_path

    return Path(os.environ.get("CTASEG_STATE") or user_state_path("ctaseg", appauthor=False))


def _note_path(description: dict[str, Any]) -> Path:
    key = hashlib.sha256(json.dumps(description, sort_keys=True).encode()).hexdigest()[:24]
    return state_folder() / "sources" / f"{key}.json"
