"""Finding the cases of a reader study in a folder."""

import re
from dataclasses import dataclass
from pathlib import Path

from ctaseg.errors import InputError

STUDY_FILE = "study.json"
_SCAN_FILE = re.compile(r"(?<!\.seg)\.(nrrd|nhdr|nii|nii\.gz|mha|mhd|zip)$", re.IGNORECASE)
_BESIDE_A_SCAN = {".txt", ".json", ".pdf", ".csv", ".db", ".ini", ".raw", ".zraw"}
_EXPORT = re.compile(r"(^|[._ -])(export|syngo)", re.IGNORECASE)


@dataclass(frozen=True)
class Case:
    name: str
    scan: Path  # an image file, a DICOM folder or a zip of one
    export: Path | None = None  # the other method's result


def natural_order(name: str) -> list[str]:
    """Sorts case 2 before case 10."""
    return [part.zfill(12) if part.isdigit() else part.casefold() for part in re.split(r"(\d+)", name)]


def find_cases(folder: Path) -> list[Case]:
    """Each subfolder is a case, and so is each image file or zip."""
    entries = _visible(folder)
    cases = []
    for entry in entries:
        if any(
            other != entry and _is_export_of(entry, other) for other in entries if _EXPORT.search(entry.name)
        ):
            continue
        if entry.is_dir() and not (entry / STUDY_FILE).exists():
            cases.append(_folder_case(entry))
        elif _SCAN_FILE.search(entry.name):
            export = next((other for other in entries if _is_export_of(other, entry)), None)
            cases.append(Case(_stem(entry), entry, export))
    if not cases:
        raise InputError(f"{folder} holds no cases. Choose a folder with a subfolder or image file for each.")
    names = [case.name for case in cases]
    if twice := next((name for name in names if names.count(name) > 1), None):
        raise InputError(f"Two cases in {folder} are called '{twice}'. Rename one or move it away.")
    return cases


def _visible(folder: Path) -> list[Path]:
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder. Choose the folder that holds the cases.")
    entries = [entry for entry in folder.iterdir() if not entry.name.startswith((".", "__MACOSX"))]
    return sorted(entries, key=lambda entry: natural_order(entry.name))


def _stem(path: Path) -> str:
    return _SCAN_FILE.sub("", path.name)


def _is_export_of(export: Path, scan: Path) -> bool:
    """As `case7.export.dcm` is of `case7.nrrd`."""
    stem = _stem(scan)
    rest = export.name.removeprefix(stem)
    return rest != export.name and scan.is_file() and bool(_EXPORT.match(rest))


def _folder_case(folder: Path) -> Case:
    entries = _visible(folder)
    exports = [entry for entry in entries if _EXPORT.search(entry.name)]
    rest = [entry for entry in entries if entry not in exports and entry.suffix.lower() not in _BESIDE_A_SCAN]
    lone_image = len(rest) == 1 and _SCAN_FILE.search(rest[0].name)
    # Among several exports, the reader picks.
    return Case(folder.name, rest[0] if lone_image else folder, exports[0] if len(exports) == 1 else None)
