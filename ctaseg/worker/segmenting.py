"""The worker's requests for segmenting scans, and for their result folders."""

import hashlib
import re
import shutil
from functools import lru_cache
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

import psutil

from ctaseg import __version__
from ctaseg.errors import InputError
from ctaseg.images.volume import Volume
from ctaseg.names import readable
from ctaseg.progress import Progress
from ctaseg.results.folder import read_result, write_report, write_result
from ctaseg.results.origin import ensure_source_of, remember_source
from ctaseg.results.records import Result
from ctaseg.results.stored import RECORD, read_record
from ctaseg.worker.parcels import Parcel
from ctaseg.worker.scans import Reference, load_scan
from ctaseg.worker.surfaces import reply_with

if TYPE_CHECKING:
    from ctaseg.pipelines.segmenter import Segmenter


@lru_cache(maxsize=2)
def _segmenter(task: str, model: str, device: str) -> "Segmenter":
    from ctaseg.pipelines.segmenter import Segmenter

    return Segmenter(task, model or None, device)


def prepare(progress: Progress, task: str, model: str, device: str, scratch: str) -> dict[str, Any]:
    """Loads what a click on Segment needs, and says what there is to choose from."""
    from ctaseg.models.catalogue import BUNDLED, installed_models

    _sweep(Path(scratch))
    segmenter = _segmenter(task, model, device)
    for module in ("SimpleITK", "ctaseg.worker.correcting"):
        import_module(module)
    models = [
        str(one.path) for one in installed_models() if one.spec.task == task and one.path != BUNDLED / task
    ]
    return {
        "device": str(segmenter.model.device),
        "model": segmenter.model.folder.spec.name,
        "models": models,
    }


def _sweep(scratch: Path) -> None:
    """Removes the scratch folders of Slicers that are gone."""
    for folder in scratch.parent.glob("CTASeg-*"):
        if (owner := re.fullmatch(r"CTASeg-(\d+)-\w+", folder.name)) and not psutil.pid_exists(int(owner[1])):
            shutil.rmtree(folder, ignore_errors=True)


def segment(
    progress: Progress,
    scan: Reference,
    task: str,
    model: str,
    device: str,
    results: str,
    name: str,
    folder: str | None,
    into: str,
) -> dict[str, Any]:
    """Into `folder`, or else a folder of `results` that belongs to this scan and model.

    A result that is there already is reopened, since it may have been rated and corrected.
    """
    with progress.stage("read"):
        source, segmenter = load_scan(scan, checked=False), _segmenter(task, model, device)
        target = Path(folder) if folder else _own_folder(Path(results), name, source.volume, segmenter)
    if reopened := (target / RECORD).exists():
        result = _stored_result(target, source.volume, task)
    else:
        target.mkdir(parents=True, exist_ok=True)  # fails now, and not after the work
        try:
            result = segmenter.segment(source, progress=progress)
            write_result(result, source.volume, target, report=False)
            result.source = read_record(target)["source"]  # which now tells this scan from any other
        finally:
            if not any(target.iterdir()):
                target.rmdir()
    if "path" in scan:
        remember_source(target, Path(scan["path"]))  # so that 'ctaseg export' finds it
    return reply_with(Parcel.of(result), into) | {"folder": target, "reopened": reopened}


def _own_folder(results: Path, name: str, scan: Volume, segmenter: "Segmenter") -> Path:
    digest = hashlib.sha256(f"{__version__} {segmenter.model.folder.checksum} {scan.shape}".encode())
    digest.update((scan.affine.round(3) + 0.0).tobytes())
    digest.update(
        str(
            scan.array.sum(axis=(1, 2), dtype=float if scan.array.dtype.kind == "f" else int).tolist()
        ).encode()
    )
    key = digest.hexdigest()[:12]
    return next(results.glob(f"*-{key}"), results / f"{readable(name) or 'scan'}-{key}")


def _stored_result(folder: Path, scan: Volume, task: str) -> Result:
    result = read_result(folder)
    if result.task != task:
        raise InputError(f"{folder} holds a {result.task} result. Open it in the other module.")
    ensure_source_of(result, scan)
    result.labels = result.labels.oriented_like(scan.affine)
    if not result.labels.same_grid(scan):
        raise InputError(f"The result in {folder} lies on another grid. Open the scan that it was made from.")
    return result


def reopen(progress: Progress, scan: Reference, task: str, folder: str, into: str) -> dict[str, Any]:
    result = _stored_result(Path(folder), load_scan(scan, checked=False).volume, task)
    return reply_with(Parcel.of(result), into) | {"folder": folder, "reopened": True}


def store(progress: Progress, parcel: str, folder: str, into: str) -> None:
    """Gives a result from a saved scene a folder on this machine."""
    write_result(Parcel.read(parcel).unpacked(), None, Path(folder), report=False)


def report(progress: Progress, scan: Reference, folder: str, into: str) -> None:
    write_report(read_result(Path(folder)), load_scan(scan).volume, Path(folder))
