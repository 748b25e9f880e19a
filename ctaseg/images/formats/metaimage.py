"""MetaImage (.mha, .mhd). Read here because ITK prints its complaints past Python, to the terminal."""

import io
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from isal import isal_zlib

from ctaseg.images.formats.stored import ImageFile, read_voxels
from ctaseg.images.volume import Volume

_INTEGERS = {"CHAR": 1, "SHORT": 2, "INT": 4, "LONG": 4, "LONG_LONG": 8}
_TYPES = {f"MET_{name}": f"i{size}" for name, size in _INTEGERS.items()}
_TYPES |= {f"MET_U{name}": f"u{size}" for name, size in _INTEGERS.items()}
_TYPES |= {"MET_FLOAT": "f4", "MET_DOUBLE": "f8"}
_SYNONYMS = {
    "Orientation": "TransformMatrix",
    "Rotation": "TransformMatrix",
    "Origin": "Offset",
    "Position": "Offset",
    "ElementByteOrderMSB": "BinaryDataByteOrderMSB",
}


def open_file(path: Path) -> ImageFile:
    header, start = _read_header(path)

    def numbers(key: str, default: str) -> np.ndarray:
        return np.array(header.get(key, default).split(), float)

    sizes = numbers("DimSize", "").astype(int).tolist()
    if len(sizes) != 3 or header.get("ElementNumberOfChannels", "1") != "1":
        raise ValueError(f"it is a {len(sizes)}D or colour image, not a 3D volume of plain values")
    matrix = np.eye(4)
    spacing = numbers("ElementSpacing", header.get("ElementSize", "1 1 1"))
    matrix[:3, :3] = numbers("TransformMatrix", "1 0 0 0 1 0 0 0 1").reshape(3, 3).T * spacing
    matrix[:3, 3] = numbers("Offset", "0 0 0")
    shape = (1, *sizes[::-1])
    return ImageFile(shape, matrix, lambda: _voxels(path, start, header, shape))


def _read_header(path: Path) -> tuple[dict[str, str], int]:
    header = {}
    with path.open("rb") as file:
        while "ElementDataFile" not in header:
            key, found, value = file.readline(2**16).decode(errors="replace").partition("=")
            if not found and key not in ("\n", "\r\n"):
                raise ValueError("it has no whole MetaImage header")
            header[_SYNONYMS.get(key.strip(), key.strip())] = value.strip()
        return header, file.tell()


def _voxels(path: Path, start: int, header: dict[str, str], shape: tuple[int, ...]) -> np.ndarray:
    def says(key: str, default: str = "False") -> bool:
        return header.get(key, default).lower() in ("true", "1")

    if not says("BinaryData", "True"):
        raise ValueError("its voxels are stored as text")
    dtype = np.dtype((">" if says("BinaryDataByteOrderMSB") else "<") + _TYPES[header["ElementType"]])
    size = int(np.prod(shape)) * dtype.itemsize
    if header["ElementDataFile"].upper() != "LOCAL":
        path, start = path.parent / header["ElementDataFile"], 0
    with path.open("rb") as file:
        skipped = int(header.get("HeaderSize", 0))
        file.seek(path.stat().st_size - size if skipped < 0 else skipped or start)
        if not says("CompressedData"):
            return read_voxels(file, shape, dtype)
        return read_voxels(
            io.BytesIO(isal_zlib.decompressobj().decompress(file.read(), size + 1)), shape, dtype
        )


def write(volume: Volume, path: Path, metadata: Mapping[str, str], compress: bool) -> None:
    import SimpleITK as sitk  # late: reading does without it

    image, matrix, spacing = sitk.GetImageFromArray(volume.array), volume.ijk_to_lps, volume.spacing[::-1]
    image.SetSpacing(spacing.tolist())
    image.SetDirection((matrix[:3, :3] / spacing).ravel().tolist())
    image.SetOrigin(matrix[:3, 3].tolist())
    sitk.WriteImage(image, str(path), useCompression=compress, compressionLevel=1)
