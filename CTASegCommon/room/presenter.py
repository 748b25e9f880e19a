"""Makes the views show what the present step needs, and nothing of any other scan."""

import numpy as np
import slicer

from ctaseg.anatomy.curves import arc_lengths, points_at
from ctaseg.images.volume import swap_lps_ras
from ctaseg.labels import Lumen, Task
from CTASegCommon.jobs.job import breath
from CTASegCommon.room.comparing import Comparing
from CTASegCommon.room.desk import Desk, Step
from CTASegCommon.room.rating import Rater
from CTASegCommon.room.walk import Walk
from CTASegCommon.scene import views
from CTASegCommon.scene.case import Case
from CTASegCommon.scene.layer import Layer
from CTASegCommon.scene.layouts import SECTION, Layout, add_a_missing_view
from CTASegCommon.scene.nodes import in_scene
from CTASegCommon.scene.volumes import set_window, to_world


class Presenter:
    def __init__(self, desk: Desk, comparing: Comparing, rater: Rater) -> None:
        self._desk, self._comparing, self._rater = desk, comparing, rater
        self.walk = Walk(desk.specialty)
        self.measured_label = 1  # the one that the Measure step walks along
        self.slab = False
        self._arranged: tuple[Layout, list[str]] | None = None
        desk.case_changed.connect(self._begin_case)
        desk.changed.connect(self.present)

    def set_window(self, width_and_level: tuple[float, float]) -> None:
        if self._desk.volume:
            set_window(self._desk.volume, width_and_level)

    def set_slab(self, enabled: bool) -> None:
        self.slab = enabled
        views.set_slab(enabled)

    def measure_along(self, label: int) -> None:
        self.measured_label = label
        self._desk.changed.emit()

    def present(self) -> None:
        desk, case = self._desk, self._desk.case
        if not desk.in_front or not in_scene(desk.volume):
            self._arranged = None
            self.walk.hide()
        for other in Case.all() if desk.in_front and not slicer.mrmlScene.IsBatchProcessing() else []:
            if not case or other.node is not case.node:
                other.hide()
        if not desk.in_front or not in_scene(desk.volume):
            return
        if case and case.automatic.exists and case.volume:
            self._present_case(case)
        else:
            self._arrange(Layout.FOUR_UP, [])

    def _begin_case(self) -> None:
        self._arranged = None
        self.walk.hide()
        self._desk.activity.start_unseen(self._prepare_views())

    async def _prepare_views(self) -> None:
        await breath()
        while self._desk.case and not slicer.mrmlScene.IsBatchProcessing() and add_a_missing_view():
            await breath()

    def _present_case(self, case: Case) -> None:
        step, sides = self._desk.step, self._rater.sides
        if self._desk.blinded:
            step = Step.REVIEW
        overlay = case.extra("agreement") if step == Step.COMPARE and self._comparing.overlay else None
        shown: dict[Layer, list[str]] = {}
        if step == Step.REVIEW or (step == Step.COMPARE and len(sides) == 2 and not self._comparing.overlay):
            pair = Layout.REVIEW_TWO if len(sides) == 2 else Layout.REVIEW_ONE
            self._arrange(
                pair if step == Step.REVIEW else Layout.SIDE_BY_SIDE, list(map(case.title_of, sides))
            )
            shown = {layer: views.side_view_ids(side) for side, layer in enumerate(sides)}
        elif step == Step.MEASURE:
            self._arrange(Layout.REVIEW_ONE, [case.title_of(case.latest)])
            shown = {case.latest: views.side_view_ids(0)}
        else:
            self._arrange(Layout.FOUR_UP, [])
            if not overlay:
                shown = {layer: [] for layer in (sides if step == Step.COMPARE else [case.latest])}
        self._display(case, shown, step)
        for role, visible in (("agreement", overlay is not None), ("landmarks", step == Step.MEASURE)):
            if node := case.extra(role):
                node.SetDisplayVisibility(visible)

    def _display(self, case: Case, shown: dict[Layer, list[str]], step: Step | None) -> None:
        plain = self._desk.blinded
        lines = plain and not all(layer.has_mask for layer in shown)
        walked = {Step.REVIEW: self._rater.current, Step.MEASURE: (case.latest, self.measured_label)}
        layer, label = (walked.get(step) if step and shown else None) or (None, None)
        if layer and label:
            shown[layer] = [*shown[layer], views.slice_node(SECTION).GetID()]
            label = int(Lumen.TRUE) if lines and case.task == Task.TBAD else label  # one line stands for all
            if self.walk.show(layer, label, outlined=not lines, plain=plain):
                self._look_at(label, [layer, *shown])
        else:
            self.walk.hide()
        for each in case.layers:
            focus = label if step == Step.REVIEW else None
            each.display(shown.get(each), focus=focus, lines=lines or not each.has_mask, plain=plain)

    def _arrange(self, layout: Layout, titles: list[str]) -> None:
        """Only when the step asks for another layout, so that the user's own choice lasts."""
        if (layout, titles) == self._arranged:
            return
        place = views.place_of(self._arranged[0]) if self._arranged else None
        self._arranged = layout, titles
        views.arrange(layout, titles)
        views.show_scan(self._desk.volume)
        views.set_slab(self.slab)
        lines = self._desk.case.automatic.result.centerlines if self._desk.case else []
        world = self._in_world(np.concatenate([line.points for line in lines])) if lines else None
        if world is not None:
            views.frame(world, margin_mm=self._desk.specialty.section_mm / 3)
        if place:  # an error that was seen in one step is still in sight in the next
            views.jump_to(*place)
        elif world is not None:
            extent = np.ptp(world, axis=0)
            views.jump_to(world.min(axis=0) + extent / 2, extent.max() + self._desk.specialty.section_mm)
            longest = max((line.points for line in lines), key=len)
            views.cut_through(to_world(self._desk.volume, longest[len(longest) // 2]))
        else:
            views.fit_slices()

    def _look_at(self, label: int, layers: list[Layer]) -> None:
        """As the first of these methods that has the label found it."""
        specialty = self._desk.specialty
        for layer in layers:
            if vessel := specialty.vessel(layer.result, label):
                own = vessel.points[arc_lengths(vessel.points) >= vessel.own_from_mm - 1]
                eye = specialty.towards_eye(vessel, layer.result)
                views.frame(
                    self._in_world(own), None if eye is None else swap_lps_ras(eye), specialty.section_mm / 3
                )
                start = points_at(vessel.points, np.array(vessel.start_mm))
                views.jump_to(to_world(layer.volume, start), specialty.close_up_mm)
                return

    def _in_world(self, points: np.ndarray) -> np.ndarray:
        return np.array([to_world(self._desk.volume, point) for point in points[:: len(points) // 60 + 1]])
