"""The points that a reader places on a dissected aorta."""

from enum import StrEnum
from pathlib import Path

import numpy as np

from ctaseg.review.stored import parsed, store


class Landmark(StrEnum):
    ENTRY_TEAR = "Entry tear"
    INNOMINATE = "Innominate"
    LEFT_CAROTID = "Left carotid"
    LEFT_SUBCLAVIAN = "Left subclavian"
    T6 = "T6 level"
    CELIAC = "Celiac"
    SUPERIOR_MESENTERIC = "Superior mesenteric"
    RIGHT_RENAL = "Right renal"
    LEFT_RENAL = "Left renal"
    BIFURCATION = "Aortic bifurcation"


Landmarks = dict[Landmark, np.ndarray]
"""LPS points [n, 3]: one for each landmark, but any number on the tear's rim."""

_NOT_BRANCHES = {
    Landmark.ENTRY_TEAR: "Click the two ends of the gap in the flap, or several points on its rim.",
    Landmark.T6: "Click the descending aorta at the level of the sixth thoracic vertebra.",
    Landmark.BIFURCATION: "Click the aorta where it divides into the iliac arteries.",
}
BRANCHES = tuple(landmark for landmark in Landmark if landmark not in _NOT_BRANCHES)
HINTS = (
    dict.fromkeys(BRANCHES, "Click the middle of the artery's opening in the aortic wall.") | _NOT_BRANCHES
)


def placed(landmarks: Landmarks) -> Landmarks:
    """Those that have a point, from proximal to distal."""
    points = {Landmark(name): np.asarray(value, float).reshape(-1, 3) for name, value in landmarks.items()}
    return {landmark: points[landmark] for landmark in Landmark if len(points.get(landmark, ()))}


def save_landmarks(path: Path, landmarks: Landmarks) -> None:
    store(path, {"lps_mm": {name: points.tolist() for name, points in placed(landmarks).items()}})


def load_landmarks(path: Path) -> Landmarks:
    """There are none before the first was saved."""
    if not path.exists():
        return {}
    with parsed(path.read_bytes(), path) as content:
        return placed(content["lps_mm"])
