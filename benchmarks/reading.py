"""Reading and checking a full-size scan, against SimpleITK reading it."""

import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import SimpleITK as sitk

from ctaseg.images.files import write_image
from ctaseg.images.volume import Volume
from ctaseg.scans import check_scan, read_scan

sys.path.append(str(Path(__file__).parents[1] / "Testing"))
from support.ct_files import ct_slices, save_slices, small_ct

# A scanner's header has about a hundred attributes, and parsing them is much of the work.
PRIVATE_ATTRIBUTES = 80


def full_size_scan(slices: int) -> Volume:
    slab = small_ct((16, 512, 512), (0.6, 0.7, 0.7))
    return slab.with_array(np.tile(slab.array, (slices // 16, 1, 1)))


def write_series(folder: Path) -> Path:
    slices = ct_slices(full_size_scan(400))
    for dataset in slices:
        dataset.BitsStored, dataset.HighBit = 12, 11
        block = dataset.private_block(0x0019, "BENCHMARK", create=True)
        for offset in range(PRIVATE_ATTRIBUTES):
            block.add_new(offset, "DS", "1.25")
    return save_slices(slices, folder)


def read_with_simpleitk(path: Path) -> object:
    return sitk.ReadImage(sitk.ImageSeriesReader.GetGDCMSeriesFileNames(str(path)) if path.is_dir() else path)


def read_and_check(path: Path) -> object:
    return check_scan(read_scan(path))


def best_of_three(job: Callable[[], object]) -> str:
    timings = []
    for _ in range(3):
        wall, cpu = time.perf_counter(), time.process_time()
        job()
        timings.append((time.perf_counter() - wall, time.process_time() - cpu))
    return "{:.2f} s ({:.2f} s CPU)".format(*np.min(timings, axis=0))


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        inputs = {"DICOM, 400 slices": write_series(Path(folder, "series"))}
        for name, compress in (("gzip.nii.gz", True), ("gzip.nrrd", True), ("raw.nrrd", False)):
            inputs[f"{name}, 416 slices"] = path = Path(folder, name)
            write_image(full_size_scan(416), path, compress=compress)
        for name, path in inputs.items():
            ours, theirs = (
                best_of_three(partial(read, path)) for read in (read_and_check, read_with_simpleitk)
            )
            print(f"{name}: CTASeg {ours}, SimpleITK {theirs}")


if __name__ == "__main__":
    main()
