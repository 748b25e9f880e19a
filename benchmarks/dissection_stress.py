"""The real scans, degraded: does the dissection stay found, and do the others stay free of one?"""

from collections.abc import Iterator

import numpy as np

from benchmarks.dissection_accuracy import DATA, WITHOUT_DISSECTION, scores, shown
from ctaseg.errors import InputError
from ctaseg.images.files import read_image
from ctaseg.images.resample import binned, resample_labels
from ctaseg.images.volume import Volume
from ctaseg.pipelines.segmenter import Segmenter
from ctaseg.scans import check_scan, read_scan
from ctaseg_training.simulation.scanner import sharpened


def degraded(scan: Volume) -> Iterator[tuple[str, Volume]]:
    hu, slices = scan.array.astype(np.float32), len(scan.array)
    yield (
        "noise of 50 HU",
        scan.with_array(hu + 50 * np.random.default_rng(0).standard_normal(hu.shape, "f4")),
    )
    yield "70% of the contrast", scan.with_array(hu - 0.3 * (hu - 45).clip(0))
    yield "slices of up to 5 mm", binned(scan, (5, 0, 0))
    yield "sharp kernel", scan.with_array(sharpened(hu, 1.5))
    yield "upper half", scan.crop(np.s_[slices // 2 :, :, :])
    yield "lower half", scan.crop(np.s_[: slices // 2, :, :])


def main() -> None:
    segmenter, reference = Segmenter("tbad"), read_image(DATA / "scans" / "dissection-reference.nii.gz")
    for name in ("dissection.nii.gz", *WITHOUT_DISSECTION[:-1]):
        print(name)
        for change, scan in degraded(check_scan(read_scan(DATA / "scans" / name)).volume.standard()):
            try:
                result = segmenter.segment(scan)
            except InputError as refusal:
                print(f"  {change}: refused: {refusal}")
                continue
            if name in WITHOUT_DISSECTION:
                outcome = result.measurements["volumes_ml"]
            else:
                figures = scores(result.labels.array, resample_labels(reference, scan).array)
                outcome = shown({part: value for part, value in figures.items() if part != "FL"})
            print(f"  {change}: {outcome} {[finding.code for finding in result.findings]}", flush=True)


if __name__ == "__main__":
    main()
