"""How the aorta is walked along and shown."""

import numpy as np
from slicer.i18n import tr as _

from ctaseg.anatomy.coronary.reformats import straightened
from ctaseg.anatomy.curves import arc_lengths
from ctaseg.images.volume import Volume
from ctaseg.labels import LABELS, Lumen, Task
from ctaseg.results.records import Result
from CTASegCommon.room.specialty import Reformat, Series, Specialty, Vessel

_PIXEL_MM, _WIDTH_MM = 0.6, 90.0


class Aorta(Specialty):
    task = Task.TBAD
    window = (800, 180)
    close_up_mm = 150.0
    section_mm = 80.0
    phantom = "ctaseg_training.simulation.aorta.phantom:dissection_phantom", 1.5

    def summary(self, result: Result) -> str:
        text = _(
            "True lumen {true_lumen:.0f} ml, false lumen {false_lumen:.0f} ml, thrombus {thrombus:.0f} ml."
        )
        return text.format(**result.measurements["volumes_ml"])

    def vessel(self, result: Result, label: int) -> Vessel | None:
        """The longest stretch of aorta, entered where this lumen is largest, or the true lumen narrowest."""
        if not result.centerlines:
            return None
        index = max(range(len(result.centerlines)), key=lambda index: len(result.centerlines[index].points))
        points = result.centerlines[index].points
        positions = arc_lengths(points)
        if not (profiles := result.measurements.get("profiles")):  # another tool's bare centerline
            return Vessel(_("Aorta"), points, start_mm=positions[-1] / 2)
        profile = {key: np.array(values, float) for key, values in profiles[index].items()}
        volume = {Lumen.TRUE: "true_lumen", Lumen.FALSE: "false_lumen", Lumen.THROMBUS: "thrombus"}[
            Lumen(label)
        ]
        if not result.measurements["volumes_ml"][volume]:
            return None
        start = positions[np.nan_to_num(profile[f"{volume}_area_mm2"]).argmax()]
        if label == Lumen.TRUE and (narrowest := result.measurements["narrowest_true_lumen"]):
            start = narrowest["position_mm"] if narrowest["centerline"] == index else start
        series = [
            Series(_("Whole"), "#e9ecef", profile["aorta_diameter_mm"]),
            Series(_("True"), LABELS[self.task][Lumen.TRUE].hex_colour, profile["true_lumen_diameter_mm"]),
            Series(_("False"), "#5c9dff", profile["false_lumen_diameter_mm"]),
        ]
        return Vessel(_("Aorta"), points, start_mm=start, series=series)

    def reformat(self, volume: Volume, points: np.ndarray, angle_deg: float, order: int) -> Reformat:
        image = straightened(volume, points, angle_deg, _WIDTH_MM, _PIXEL_MM, order).T
        positions = arc_lengths(points)
        columns = positions / positions[-1] * (image.shape[1] - 1)
        return Reformat(image, np.column_stack([np.full(len(points), len(image) // 2), columns]), _PIXEL_MM)
