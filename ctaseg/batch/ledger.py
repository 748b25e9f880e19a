"""What became of each study, kept beside its result so that any run on any machine can go on from there."""

import hashlib
import json
from dataclasses import asdict, dataclass
from enum import StrEnum
from pathlib import Path

from ctaseg.atomic import write_json
from ctaseg.errors import ensure_not_newer

FORMAT_VERSION = 1
ENTRY = "batch.json"


class Status(StrEnum):
    WAITING = "waiting"
    STARTED = "started"  # and not finished: still running, or the run was killed
    DONE = "done"
    REFUSED = "refused"  # bad input
    FAILED = "failed"


@dataclass(frozen=True)
class Entry:
    status: Status = Status.WAITING
    stamp: str = ""
    cause: str = ""


def read_entry(folder: Path) -> Entry:
    """An entry that is absent or damaged only means that the study runs again."""
    try:
        content = json.loads((folder / ENTRY).read_bytes())
        ensure_not_newer(content["format_version"], FORMAT_VERSION, folder / ENTRY)
        return Entry(Status(content["status"]), str(content["stamp"]), str(content["cause"]))
    except (OSError, ValueError, KeyError, TypeError):
        return Entry()


def write_entry(folder: Path, entry: Entry) -> None:
    write_json(folder / ENTRY, {"format_version": FORMAT_VERSION, **asdict(entry)})


def stamp_of(scan: Path, settings: str) -> str:
    """Changes when the study's files or the settings do, without reading the files."""
    files = sorted(scan.rglob("*")) if scan.is_dir() else [scan]
    stats = [(file, file.stat()) for file in files if file.is_file() and not file.name.startswith(".")]
    facts = [(file.relative_to(scan).as_posix(), stat.st_size, int(stat.st_mtime)) for file, stat in stats]
    return hashlib.sha256(json.dumps([settings, facts]).encode()).hexdigest()[:32]
