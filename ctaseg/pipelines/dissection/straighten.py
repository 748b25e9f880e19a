"""The second stage: the lumens, in cross-sections along the aorta."""

from dataclasses import dataclass

import numpy as np

from ctaseg.anatomy.aorta.course import extended
from ctaseg.anatomy.aorta.sections import WIDEST_MM, central_part, pixel_offsets, recentred
from ctaseg.anatomy.curves import Frames
from ctaseg.images.resample import binned, sample
from ctaseg.images.volume import Volume
from ctaseg.networks.runner import Stage
from ctaseg.progress import Progress

OVERSHOOT_MM = 20.0  # the network, not the coarse mask, decides where the aorta ends
_MARGIN_MM = 4.0


@dataclass(frozen=True, eq=False)
class Straightened:
    frames: Frames
    pixel_mm: float
    chances: np.ndarray  # [classes, sections, size, size]

    @property
    def aorta(self) -> np.ndarray:
        return central_part(self.chances[0] < 0.5)

    @property
    def voxel_ml(self) -> float:
        return self.step_mm * self.pixel_mm**2 / 1000

    @property
    def step_mm(self) -> float:
        return float(np.linalg.norm(self.frames.points[1] - self.frames.points[0]))


class Straightener:
    def __init__(self, scan: Volume, course: np.ndarray, stage: Stage, blood_hu: float) -> None:
        self._stage, self._blood_hu, self._course = stage, blood_hu, course
        self._step_mm, self._pixel_mm, _ = stage.spec.spacing
        self._size = stage.spec.tile[1]
        self._region = binned(scan.crop(scan.box_around(course, WIDEST_MM / 2)), self._pixel_mm * 1.1)

    def segment(self, progress: Progress) -> Straightened | None:
        """Two quick looks centre the sections and fit them to the aorta's width; the last one is averaged."""
        course, pixel_mm = self._course, self._pixel_mm
        for done in (0.15, 0.3):
            look = self._look(course, pixel_mm, turns=1)
            aorta = look.aorta
            found = np.flatnonzero(aorta.any(axis=(1, 2)))
            if len(found) < 3:
                return None
            span = slice(found[0], found[-1] + 1)
            frames = Frames(*(values[span] for values in vars(look.frames).values()))
            course = recentred(frames, aorta[span], pixel_mm, self._step_mm)
            pixel_mm = self._pixel_to_hold(aorta, pixel_mm)
            progress.report(done)
        return self._look(course, pixel_mm, turns=4)

    def _pixel_to_hold(self, aorta: np.ndarray, pixel_mm: float) -> float:
        offsets = np.abs(pixel_offsets(self._size, pixel_mm))
        reach = np.maximum(offsets[:, None], offsets) * aorta
        # Some sections may be off centre or oblique; an aneurysm spans more of them.
        usual_reach = np.sort(reach.max(axis=(1, 2)))[-min(4, len(aorta))]
        return max(self._pixel_mm, float(usual_reach + _MARGIN_MM) / (self._size / 2))

    def _look(self, course: np.ndarray, pixel_mm: float, turns: int) -> Straightened:
        frames = Frames.along(extended(course, OVERSHOOT_MM, self._step_mm))
        hu = sample(self._region, frames.planes(self._size, pixel_mm), outside=None)
        views = [
            np.rot90(
                self._stage.predict(
                    np.rot90(hu, turn, (1, 2)),
                    Progress(),
                    blood_hu=self._blood_hu,
                    overlap=0.2 if turns == 1 else 0.5,
                ),
                -turn,
                (2, 3),
            )
            for turn in range(turns)
        ]
        return Straightened(frames, pixel_mm, np.mean(views, axis=0))
