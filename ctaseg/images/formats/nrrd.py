"""NRRD, with the header attached or detached."""

from collections.abc import Mapping
from itertools import takewhile
from pathlib import Path
from typing import Any

import nrrd
import numpy as np
from isal import igzip

from ctaseg.images.formats.stored import ImageFile, read_voxels, write_voxels
from ctaseg.images.volume import Volume

_LPS = "left-posterior-superior"
_TYPES = {"float32": "float", "float64": "double"}
_FAST_TYPES = {"short": "i2", "int16": "i2", "unsigned char": "u1", "uint8": "u1", "float": "f4"}
_FAST_TYPES |= {"unsigned short": "u2", "uint16": "u2", "int": "i4", "int32": "i4", "double": "f8"}
_DETOURS = {"data file", "datafile", "line skip", "lineskip", "byte skip", "byteskip"}


def open_file(path: Path) -> ImageFile:
    with path.open("rb") as file:
        if file.peek(4)[:4] != b"NRRD":
            raise ValueError("it has no NRRD header")
        lines = [line.decode(errors="replace") for line in takewhile(bytes.strip, file)]
        start = file.tell()
    header = nrrd.read_header(lines)
    sizes = [int(size) for size in header["sizes"]]
    if len(sizes) < 3:
        raise ValueError("it is a 2D image, not a 3D volume")
    if "space directions" not in header:
        raise ValueError("it has no 'space directions', so left cannot be told from right")
    directions = np.asarray(header["space directions"])
    spatial = ~np.isnan(directions).all(axis=1)
    order = np.argsort(spatial[::-1], kind="stable")  # layers first
    if spatial.sum() != 3:
        raise ValueError(f"it has {spatial.sum()} axes in space, not three")

    def load() -> np.ndarray:
        return _voxels(path, start, header).transpose(order)

    shape = (int(np.prod(sizes, where=~spatial)), *np.array(sizes)[spatial][::-1].tolist())
    pairs = (line.rstrip("\r\n").partition(":=") for line in lines if not line.startswith("#"))
    metadata = {key: value for key, found, value in pairs if found}
    return ImageFile(shape, _ijk_to_lps(header, directions[spatial]), load, metadata)


def _ijk_to_lps(header: dict[str, Any], directions: np.ndarray) -> np.ndarray:
    space = header.get("space", _LPS).lower()
    initials = "".join(word[0] for word in space.split("-")) if "-" in space else space
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = directions.T, header.get("space origin", 0)
    # Like ITK, take a space that is not named after the patient as LPS.
    signs = {"ras": (-1, -1), "las": (1, -1)}.get(initials[:3], (1, 1))
    return np.diag([*signs, 1, 1]) @ matrix


def _voxels(path: Path, start: int, header: dict[str, Any]) -> np.ndarray:
    """What Slicer and ITK write is read without a copy; the library reads the rest."""
    with path.open("rb") as file:
        file.seek(start)
        encoding, kind = header["encoding"], _FAST_TYPES.get(header["type"])
        if encoding not in ("raw", "gzip") or not kind or _DETOURS & header.keys():
            return np.require(nrrd.read_data(header, file, str(path), index_order="C"), requirements="W")
        dtype = np.dtype((">" if header.get("endian") == "big" else "<") + kind)
        stream = igzip.open(file) if encoding == "gzip" else file
        return read_voxels(stream, tuple(header["sizes"][::-1]), dtype)


def write(volume: Volume, path: Path, metadata: Mapping[str, str], compress: bool) -> None:
    matrix, kind = volume.ijk_to_lps, volume.array.dtype.name
    lines = [
        "NRRD0004",
        f"type: {_TYPES.get(kind, kind)}",
        "dimension: 3",
        f"space: {_LPS}",
        "sizes: " + " ".join(map(str, volume.shape[::-1])),
        f"space directions: {nrrd.format_matrix(matrix[:3, :3].T)}",
        "kinds: domain domain domain",
        "endian: little",
        f"encoding: {'gzip' if compress else 'raw'}",
        f"space origin: {nrrd.format_vector(matrix[:3, 3])}",
        *(" ".join(f"{key}:={value}".splitlines()) for key, value in metadata.items()),
    ]
    with path.open("wb") as file:
        file.write(("\n".join(lines) + "\n\n").encode())
        write_voxels(file, volume.array, gzipped=compress)
