"""How large an input may be. Checked on headers, before any memory is taken."""

import math
from collections.abc import Iterable

from ctaseg.errors import InputError

MAX_VOXELS = 1024 * 1024 * 2048
MAX_FILES = 100_000
MAX_UNZIPPED_GIB = 8


def ensure_within_limit(shape: Iterable[int], subject: str) -> None:
    sizes = [int(size) for size in shape]
    if math.prod(sizes) > MAX_VOXELS:
        raise InputError(
            f"{subject} has {' x '.join(map(str, reversed(sizes)))} voxels; the limit is {MAX_VOXELS:,} "
            "(1024 x 1024 x 2048). Crop it, or check that its header is sound."
        )
