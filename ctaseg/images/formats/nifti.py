"""NIfTI-1 and NIfTI-2, plain or gzipped."""

import io
import math
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from ctaseg.images.formats.stored import ImageFile, open_stream, read_voxels, write_voxels
from ctaseg.images.volume import Volume

# Importing nibabel takes as long as reading a full-size scan, so the few fields needed are read here.
# Their type and offset in NIfTI-1, and in NIfTI-2:
_FIELDS = {
    "dim": (("8i2", 40), ("8i8", 16)),
    "datatype": (("i2", 70), ("i2", 12)),
    "pixdim": (("8f4", 76), ("8f8", 104)),
    "vox_offset": (("f4", 108), ("i8", 168)),
    "scaling": (("2f4", 112), ("2f8", 176)),
    "units": (("u1", 123), ("i4", 500)),
    "qform_code": (("i2", 252), ("i4", 344)),
    "sform_code": (("i2", 254), ("i4", 348)),
    "quaternion": (("3f4", 256), ("3f8", 352)),
    "qoffset": (("3f4", 268), ("3f8", 376)),
    "srows": (("12f4", 280), ("12f8", 400)),
}
_HEADER_SIZES = (348, 540)
_TYPES = {
    2: "u1",
    4: "i2",
    8: "i4",
    16: "f4",
    64: "f8",
    256: "i1",
    512: "u2",
    768: "u4",
    1024: "i8",
    1280: "u8",
}
_MM_PER_UNIT = {1: 1000.0, 3: 0.001}


def open_file(path: Path) -> ImageFile:
    with path.open("rb") as file:
        gzipped = file.read(2) == b"\x1f\x8b"  # browsers unpack files and keep the ending
    with open_stream(path, gzipped=gzipped) as stream:
        header, byte_order, end = _parse(stream.read(_HEADER_SIZES[-1]))
    sizes = header["dim"][1 : header["dim"][0] + 1].tolist()
    if len(sizes) < 3:
        raise ValueError("it is a 2D image, not a 3D volume")
    if header["datatype"] not in _TYPES:
        raise ValueError("it holds colours or complex numbers, not plain values")
    shape, dtype = (math.prod(sizes[3:]), *sizes[2::-1]), np.dtype(byte_order + _TYPES[header["datatype"]])

    def load() -> np.ndarray:
        with open_stream(path, gzipped=gzipped) as stream:
            stream.seek(max(int(header["vox_offset"]), end + 4))
            return _rescaled(read_voxels(stream, shape, dtype), *np.nan_to_num(header["scaling"]).tolist())

    return ImageFile(shape, Volume.from_ijk_to_ras(np.empty(0), _ijk_to_ras(header)).ijk_to_lps, load)


def _parse(start: bytes) -> tuple[np.void, str, int]:
    """A header begins with its own size, which tells the version and the byte order."""
    for version, size in enumerate(_HEADER_SIZES):
        for byte_order in "<>":
            if len(start) >= size and np.frombuffer(start, byte_order + "i4", 1)[0] == size:
                layout = np.dtype({name: places[version] for name, places in _FIELDS.items()})  # type: ignore[call-overload]
                return np.frombuffer(start, layout.newbyteorder(byte_order), 1)[0], byte_order, size
    raise ValueError("it has no whole NIfTI header")


def _ijk_to_ras(header: np.void) -> np.ndarray:
    """The sform comes first: unlike the qform it holds axes that are not at right angles."""
    forms = [header["srows"].reshape(3, 4)] if header["sform_code"] > 0 else []
    forms += [_qform(header)] if header["qform_code"] > 0 else []
    if not forms:
        raise ValueError("it has neither sform nor qform, so left cannot be told from right")
    if np.linalg.det(forms[0][:, :3]) * np.linalg.det(forms[-1][:, :3]) < 0:
        raise ValueError("its sform and qform mirror each other, so left cannot be told from right")
    return np.vstack([forms[0].astype(float) * _MM_PER_UNIT.get(header["units"] & 7, 1.0), (0, 0, 0, 1)])


def _qform(header: np.void) -> np.ndarray:
    vector = header["quaternion"].astype(float)
    rest = 1 - vector @ vector
    scalar = math.sqrt(rest) if rest > 1e-7 else 0.0  # a half turn, but for rounding
    cross = np.cross(np.eye(3), vector)
    turn = np.eye(3) + 2 * (scalar * cross + cross @ cross) / (scalar**2 + vector @ vector)
    spacing = np.abs(header["pixdim"][1:4]) * (1, 1, -1 if header["pixdim"][0] < 0 else 1)
    return np.column_stack([turn * spacing, header["qoffset"]])


def _rescaled(array: np.ndarray, slope: float, intercept: float) -> np.ndarray:
    if not slope or (slope, intercept) == (1, 0):
        return array
    scaled = np.multiply(array, slope, dtype=np.float32)
    scaled += intercept
    return scaled


def write(volume: Volume, path: Path, metadata: Mapping[str, str], compress: bool) -> None:
    """The ending decides about compression. The format has no room for metadata."""
    from nibabel.nifti1 import Nifti1Header

    header = Nifti1Header(endianness="<")
    header.set_data_shape(volume.shape[::-1])
    header.set_data_dtype(volume.array.dtype)
    header.set_xyzt_units("mm")
    header.set_qform(volume.ijk_to_ras, "scanner")
    header.set_sform(volume.ijk_to_ras, "scanner")
    header.set_slope_inter(1, 0)
    prefix = io.BytesIO()
    header.write_to(prefix)
    with path.open("wb") as file:
        write_voxels(file, volume.array, gzipped=path.suffix.lower() == ".gz", prefix=prefix.getvalue())
