"""The pixels of frames, rescaled to Hounsfield units."""

import io
import os
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby

import numpy as np
from pydicom import dcmread
from pydicom.pixels import iter_pixels

from ctaseg.errors import InputError
from ctaseg.scans.dicom.frames import Frame, transfer_syntax

_INT16 = np.iinfo(np.int16)


def read_pixels(frames: list[Frame]) -> np.ndarray:
    """One slice for each frame: int16 where that is exact, else float32."""
    whole = all(_stays_whole(frame) for frame in frames)
    array = np.empty((len(frames), *frames[0].shape), np.int16 if whole else np.float32)
    by_file = sorted(zip(frames, array, strict=True), key=lambda pair: id(pair[0].header))
    files = [list(pairs) for _, pairs in groupby(by_file, key=lambda pair: id(pair[0].header))]
    with ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as pool:
        list(pool.map(_read_file, files))
    return array


def _rescale(frame: Frame) -> tuple[float, float]:
    slope, intercept = frame.attributes.numbers("RescaleSlope"), frame.attributes.numbers("RescaleIntercept")
    return (slope[0] if slope else 0) or 1.0, intercept[0] if intercept else 0.0


def _stays_whole(frame: Frame) -> bool:
    slope, intercept = _rescale(frame)
    is_short = frame.attributes.unsigned("BitsAllocated") == 16
    return is_short and slope == 1 and intercept.is_integer() and abs(intercept) <= _INT16.max


def _read_file(pairs: list[tuple[Frame, np.ndarray]]) -> None:
    first = pairs[0][0]
    try:
        if first.plain_pixels and pairs[0][1].dtype == np.int16:
            _copy(pairs, *first.plain_pixels)
        else:
            _decode(pairs)
    except MemoryError:
        raise
    except Exception as error:  # each decoder has its own kinds of error
        raise InputError(
            f"Cannot read the pixels of '{first.file.name}' ({transfer_syntax(first.header).name}): the file "
            "is truncated, damaged or compressed in an unknown way. Export the series again."
        ) from error


def _copy(pairs: list[tuple[Frame, np.ndarray]], start: int, length: int) -> None:
    """Uncompressed pixels go straight from the file into the volume."""
    with pairs[0][0].file.open("rb") as stream:
        for frame, target in sorted(pairs, key=lambda pair: pair[0].index):
            stream.seek(start + frame.index * target.nbytes)
            declared = (frame.index + 1) * target.nbytes <= length
            if not declared or stream.readinto(target.data.cast("B")) < target.nbytes:  # type: ignore[attr-defined]
                raise EOFError
            stored = target if frame.attributes.unsigned("PixelRepresentation") else target.view(np.uint16)
            if unused := 16 - frame.attributes.unsigned("BitsStored", 16):
                stored <<= unused  # the high bits may hold anything
                stored >>= unused
            _store(frame, stored, target)


def _decode(pairs: list[tuple[Frame, np.ndarray]]) -> None:
    first = pairs[0][0]
    dataset = dcmread(io.BytesIO(first.file.read_bytes()), force=True)
    dataset.file_meta.TransferSyntaxUID = transfer_syntax(first.header)
    decoded = iter_pixels(dataset, indices=[frame.index for frame, _ in pairs], raw=True)
    for (frame, target), stored in zip(pairs, decoded, strict=True):
        _store(frame, stored, target)


def _store(frame: Frame, stored: np.ndarray, target: np.ndarray) -> None:
    """`stored` may be a view of `target`."""
    slope, intercept = _rescale(frame)
    if target.dtype != np.int16:
        target[...] = stored * slope + intercept
        return
    shift, kind = int(intercept), np.iinfo(stored.dtype)
    low, high = max(_INT16.min - shift, kind.min), min(_INT16.max - shift, kind.max)
    if (low > kind.min and stored.min() < low) or (high < kind.max and stored.max() > high):
        stored = stored.clip(low, high)  # metal and padding must not wrap around
    if shift or not np.may_share_memory(stored, target):
        np.add(stored.view(stored.dtype.str.replace("u", "i")), np.int16(shift), out=target)
