"""The plot and the sliders that walk along a vessel."""

from collections.abc import Callable
from typing import Any

import qt
from slicer.i18n import tr as _

from CTASegCommon.panels import controls, plot
from CTASegCommon.room.walk import Walk


class _Canvas(qt.QLabel):
    def __init__(self, pressed: Callable[[int], None], resized: Callable[[], None]) -> None:
        qt.QLabel.__init__(self)
        self._pressed, self._resized = pressed, resized

    def mousePressEvent(self, event: Any) -> None:
        self._pressed(event.pos().x())

    def mouseMoveEvent(self, event: Any) -> None:
        self._pressed(event.pos().x())

    def resizeEvent(self, event: Any) -> None:
        self._resized()


class VesselPanel:
    def __init__(self, walk: Walk) -> None:
        self._walk = walk
        self.canvas = controls.narrow(_Canvas(self._pressed, self._draw))
        self.canvas.setFixedHeight(plot.HEIGHT)
        self.canvas.toolTip = _("Diameters along the vessel. Click or drag to move the views there.")
        self.position = controls.slider(
            _("Moves the cross-section along the vessel."), lambda index: walk.move_to(walk.positions[index])
        )
        self.angle = controls.slider(
            _("Turns the reformat around the vessel."), lambda steps: walk.turn(5 * steps)
        )
        self.angle.maximumWidth = 90
        self.missing = controls.label(_("This result does not have the chosen structure."))
        self._present = controls.column(
            self.canvas,
            controls.field(_("Position"), self.position, controls.label(_("Turn"), wrap=False), self.angle),
        )
        self.widget = controls.column(self.missing, self._present)
        walk.moved.connect(self.refresh)

    def refresh(self) -> None:
        walk = self._walk
        self.missing.setVisible(walk.vessel is None)
        self._present.setVisible(walk.vessel is not None)
        if walk.vessel:
            self.canvas.setVisible(bool(walk.vessel.series))
            controls.set_slider(self.position, walk.index, len(walk.positions) - 1)
            controls.set_slider(self.angle, walk.angle // 5, 36)
            self._draw()

    def _pressed(self, x: int) -> None:
        self._walk.move_to(plot.position_at(x, self.canvas.width, self._walk.positions[-1]))

    def _draw(self) -> None:
        walk = self._walk
        if walk.vessel and self.canvas.isVisible():
            drawing = plot.plot(walk.vessel, walk.positions, walk.index, max(self.canvas.width, 100))
            picture = qt.QPixmap()
            picture.loadFromData(qt.QByteArray(drawing.encode()))
            self.canvas.setPixmap(picture)
