"""A module's whole panel: the steps from top to bottom, of which one is open at a time."""

from functools import partial
from typing import Protocol

from slicer.i18n import tr as _

from ctaseg.findings import RESEARCH_USE
from CTASegCommon.application import Widget
from CTASegCommon.panels import controls
from CTASegCommon.panels.compare import ComparePanel
from CTASegCommon.panels.correct import CorrectPanel
from CTASegCommon.panels.export import ExportPanel
from CTASegCommon.panels.options import OptionsPanel
from CTASegCommon.panels.review import ReviewPanel
from CTASegCommon.panels.segment import SegmentPanel, WindowPanel
from CTASegCommon.panels.status import StatusPanel
from CTASegCommon.panels.study import StudyPanel
from CTASegCommon.room.desk import Step
from CTASegCommon.room.reading_room import ReadingRoom


class Panel(Protocol):
    widget: Widget

    def refresh(self) -> None: ...


class Tools(Protocol):
    widget: Widget


class RoomPanel:
    """`tools` and `measure` are the module's own."""

    def __init__(self, room: ReadingRoom, tools: Tools, measure: Panel) -> None:
        self.room, self.tools, self.measure = room, tools, measure
        self.status, self.study, self.window = StatusPanel(room), StudyPanel(room), WindowPanel(room)
        self.segment, self.compare, self.review = SegmentPanel(room), ComparePanel(room), ReviewPanel(room)
        self.correct, self.export = CorrectPanel(room, tools.widget), ExportPanel(room)
        self.options = OptionsPanel(room)
        self.report = controls.button(
            _("Open the report"),
            _("Pictures and all measurements, in the browser."),
            room.segmenting.open_report,
        )
        steps: dict[Step | None, tuple[str, Panel, *tuple[Widget, ...]]] = {
            None: (_("1  Segment"), self.segment),
            Step.COMPARE: (_("2  Compare"), self.compare),
            Step.REVIEW: (_("3  Review and rate"), self.review),
            Step.CORRECT: (_("4  Correct"), self.correct),
            Step.MEASURE: (_("5  Measure"), measure, self.report),
            Step.EXPORT: (_("6  Export"), self.export),
        }
        self._panels = {step: parts[1] for step, parts in steps.items()}
        self.folds = {
            step: controls.fold(title, panel.widget, *more) for step, (title, panel, *more) in steps.items()
        }
        for step, fold in self.folds.items():
            fold.connect("contentsCollapsed(bool)", partial(self._folded, step))
        notice = controls.label(_(RESEARCH_USE))
        notice.styleSheet = "font-style: italic"
        self.widget = controls.column(
            self.study.worklist,
            self.status.widget,
            self.window.widget,
            *self.folds.values(),
            self.study.widget,
            self.options.widget,
            notice,
        )
        self._refreshing = False
        room.desk.changed.connect(self.refresh)
        self.refresh()

    def refresh(self) -> None:
        desk = self.room.desk
        self._refreshing = True
        for step, fold in self.folds.items():
            fold.collapsed = step != desk.step
            # The other steps would show a blinded reader which method is which.
            fold.enabled = step is None or (
                desk.case is not None and (step == Step.REVIEW or not desk.blinded)
            )
        self._refreshing = False
        always: set[Panel] = {self.status, self.study, self.window, self.options, self.segment}
        for panel in always | {self._panels[desk.step]}:
            panel.refresh()
        self.correct.follow_step()
        # One step is open at a time, so the digits never mean both a rating and an editor's effect.
        self.review.keys.switch(desk.in_front and desk.step == Step.REVIEW)
        self.compare.keys.switch(desk.in_front and desk.step == Step.COMPARE)

    def _folded(self, step: Step | None, collapsed: bool) -> None:
        if not self._refreshing and (step is not None or not collapsed):
            self.room.desk.go_to(None if collapsed else step)
