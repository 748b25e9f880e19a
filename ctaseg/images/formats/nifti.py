"""NIfTI-1 and NIfTI-2, plain or gzipped."""

import io
import math
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from nibabel.nifti1 import Nifti1Header
from nibabel.nifti2 import Nifti2Header

from ctaseg.images.formats.stored import ImageFile, open_stream, read_voxels, write_voxels
from ctaseg.images.volume import Volume

_MM_PER_UNIT = {"meter": 1000.0, "micron": 0.001}


def open_file(path: Path) -> ImageFile:
    with path.open("rb") as file:
        gzipped = file.read(2) == b"\x1f\x8b"  # browsers unpack files and keep the ending
    with open_stream(path, gzipped=gzipped) as stream:
        header = _parse(stream.read(Nifti2Header.sizeof_hdr))
    sizes = header.get_data_shape()
    if len(sizes) < 3:
        raise ValueError("it is a 2D image, not a 3D volume")
    shape = (math.prod(sizes[3:]), *sizes[2::-1])

    def load() -> np.ndarray:
        with open_stream(path, gzipped=gzipped) as stream:
            stream.seek(max(header.get_data_offset(), header.single_vox_offset))
            return _rescaled(read_voxels(stream, shape, header.get_data_dtype()), *header.get_slope_inter())

    return ImageFile(shape, Volume.from_ijk_to_ras(np.empty(0), _ijk_to_ras(header)).ijk_to_lps, load)


def _parse(start: bytes) -> Nifti1Header:
    for kind in (Nifti1Header, Nifti2Header):
        if kind.may_contain_header(start):
            return kind(start[: kind.sizeof_hdr], check=False)
    raise ValueError("it has no NIfTI header")


def _ijk_to_ras(header: Nifti1Header) -> np.ndarray:
    """The sform comes first: unlike the qform it holds axes that are not at right angles."""
    header["pixdim"][0] = header["pixdim"][0] or 1  # the standard reads a handedness of 0 as 1
    forms = [form for form, code in (header.get_sform(coded=True), header.get_qform(coded=True)) if code]
    if not forms:
        raise ValueError("it has neither sform nor qform, so left cannot be told from right")
    if np.linalg.det(forms[0]) * np.linalg.det(forms[-1]) < 0:
        raise ValueError("its sform and qform mirror each other, so left cannot be told from right")
    scale = _MM_PER_UNIT.get(header.get_xyzt_units()[0], 1.0)
    return np.diag([scale, scale, scale, 1.0]) @ forms[0]


def _rescaled(array: np.ndarray, slope: float | None, intercept: float | None) -> np.ndarray:
    if slope is None or intercept is None or (slope, intercept) == (1, 0):
        return array
    scaled = np.multiply(array, slope, dtype=np.float32)
    scaled += intercept
    return scaled


def write(volume: Volume, path: Path, metadata: Mapping[str, str], compress: bool) -> None:
    """The ending decides about compression. The format has no room for metadata."""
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
