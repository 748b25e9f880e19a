"""Step 4: the one-click tools, Undo, and Slicer's Segment Editor."""

from collections.abc import Callable

from slicer.i18n import tr as _

from CTASegCommon import application
from CTASegCommon.application import Widget
from CTASegCommon.panels import controls
from CTASegCommon.room.desk import Step
from CTASegCommon.room.reading_room import ReadingRoom
from CTASegCommon.room.specialty import Tool


def tool_button(room: ReadingRoom, tool: Tool, value: Callable[[], int] = int) -> Widget:
    return controls.button(tool.title, tool.prompt, lambda: room.correcting.use(tool, value()))


class CorrectPanel:
    def __init__(self, room: ReadingRoom, tools: Widget) -> None:
        self._desk, self._correcting, self._tools = room.desk, (correcting := room.correcting), tools
        self.undo = controls.button(_("Undo"), _("Take back the last correction."), correcting.undo)
        self.redo = controls.button(_("Redo"), _("Make it again."), correcting.redo)
        self.start_over = controls.button(
            _("Start over"),
            _("Go back to the automatic result. This too can be undone."),
            correcting.start_over,
        )
        self.saved = controls.label()
        self.editor = application.SegmentEditor()
        self.by_hand = controls.fold(_("Segment Editor"), self.editor.widget)
        self.by_hand.connect("contentsCollapsed(bool)", self._folded)
        self._attached: object = None
        self.widget = controls.column(
            tools, controls.row(self.undo, self.redo, self.start_over), self.saved, self.by_hand
        )

    def refresh(self) -> None:
        own, free = self._correcting.own, not self._desk.activity.busy
        corrected = bool(own and own.layer.exists and own.layer.result.corrected)
        self._tools.enabled = free
        self.undo.enabled = free and bool(own and own.earlier)
        self.redo.enabled = free and bool(own and own.undone)
        self.start_over.enabled = free and corrected
        done = _("Your corrections are saved beside the automatic result.")
        controls.set_text(self.saved, done if corrected and own and own.settled else "")

    def follow_step(self) -> None:
        """The editor, and its keys, are in use only while it is in sight and no tool is at work."""
        desk, own = self._desk, self._correcting.own
        if not desk.in_front or desk.step != Step.CORRECT:
            self.by_hand.collapsed = True
        usable = own and own.layer.exists and not self.by_hand.collapsed and not desk.activity.busy
        wanted = (own, own.version) if own and usable else None
        if wanted != self._attached:
            self._attached = wanted
            self.editor.detach()
            if own and wanted:
                self.editor.attach(own.layer.segmentation, own.case.volume)
        self.editor.widget.enabled = wanted is not None

    def _folded(self, collapsed: bool) -> None:
        if not collapsed:
            self._correcting.begin()
        self.follow_step()
