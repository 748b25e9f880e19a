"""The coronary module's own tools and its table of branches."""

from typing import Any

from slicer.i18n import tr as _

from CoronarySegLib.coronaries import Coronaries
from ctaseg.labels import LABELS, Branch, Task
from ctaseg.review.tables import shown
from CTASegCommon.panels import controls
from CTASegCommon.panels.correct import tool_button
from CTASegCommon.panels.room import RoomPanel
from CTASegCommon.panels.tables import Grid
from CTASegCommon.panels.vessel import VesselPanel
from CTASegCommon.room.reading_room import ReadingRoom
from CTASegCommon.room.specialty import Tool

BRANCHES = [label for label in LABELS[Task.CORONARY].values() if label.value != Branch.AORTIC_ROOT]


class BranchTools:
    def __init__(self, room: ReadingRoom) -> None:
        trace = Tool(
            "trace", _("Trace to a point"), _("Click the far end of the missed artery in a slice view."), 1
        )
        cut = Tool("cut", _("Cut beyond a point"), _("Click the artery where it should end."), 1)
        rename = Tool("rename", _("Rename from a point on, as"), _("Click where the new name begins."), 1)
        self.new_name = controls.choice(_("The name that the branch gets."))
        controls.set_choices(self.new_name, [label.name for label in BRANCHES])
        self.trace, self.cut = tool_button(room, trace), tool_button(room, cut)
        self.rename = tool_button(room, rename, lambda: BRANCHES[self.new_name.currentIndex].value)
        pairs = ((self.trace, self.cut), (self.rename, self.new_name))
        self.widget = controls.column(*(controls.row(*map(controls.narrow, pair)) for pair in pairs))


class BranchMeasures:
    def __init__(self, room: ReadingRoom) -> None:
        self._desk, self._presenter = room.desk, room.presenter
        self.table = Grid(lambda row, _column: room.presenter.measure_along(self._branches[row]["label"]))
        self.table.widget.toolTip = _("Marks are narrowings, calcium and unseen stretches. Click a branch.")
        self.vessel = VesselPanel(room.presenter.walk)
        self.widget = controls.column(self.table.widget, self.vessel.widget)

    @property
    def _branches(self) -> list[dict[str, Any]]:
        return self._desk.case.latest.result.measurements["branches"] if self._desk.case else []

    def refresh(self) -> None:
        header = ["", _("Length (mm)"), _("Volume (ml)"), _("Diameter (mm)"), _("Marks")]
        rows = [
            [
                branch["name"],
                shown(branch["length_mm"], ".0f"),
                shown(branch["volume_ml"]),
                shown(branch["median_diameter_mm"], ".1f"),
                str(len(branch["marks"]) or ""),
            ]
            for branch in self._branches
        ]
        labels = [branch["label"] for branch in self._branches]
        self.table.fill(header, rows, [LABELS[Task.CORONARY][value].hex_colour for value in labels])
        if self._presenter.measured_label in labels:
            self.table.widget.setCurrentCell(labels.index(self._presenter.measured_label), 0)
        self.vessel.refresh()


def make_panel() -> RoomPanel:
    room = ReadingRoom(Coronaries())
    return RoomPanel(room, BranchTools(room), BranchMeasures(room))
