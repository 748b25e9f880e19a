"""A user of one module, who works only through its widgets, its keys and its views."""

import numpy as np
import slicer
from PySide6 import QtCore, QtTest

from ctaseg.images.volume import swap_lps_ras


def add_scan(volume, name="CTA"):
    return slicer.util.addVolumeFromArray(np.ascontiguousarray(volume.array), volume.ijk_to_ras, name)


def labels_in(layer):
    """On the scan's grid, as Slicer itself reads them out of the segments."""
    labels = np.zeros(slicer.util.arrayFromVolume(layer.volume).shape, np.uint8)
    for name in layer.segmentation.GetSegmentation().GetSegmentIDs():
        mask = slicer.util.arrayFromSegmentBinaryLabelmap(layer.segmentation, name, layer.volume)
        labels[mask > 0] = int(name.rpartition("_")[2])
    return labels


def cells(grid):
    table = grid.widget
    return [
        [table.item(row, column).text() for column in range(table.columnCount)]
        for row in range(table.rowCount)
    ]


def nodes_of_the_user():
    """What the Data module lists."""
    kinds = ("Volume", "Segmentation", "Markups", "ScriptedModule")
    return [node.GetID() for kind in kinds for node in slicer.util.getNodesByClass(f"vtkMRML{kind}Node")]


class User:
    def __init__(self, app, module):
        self.app, self.panel = app, app.select_module(module).panel
        self.room, self.desk = self.panel.room, self.panel.room.desk

    @property
    def case(self):
        return self.desk.case

    @property
    def message(self):
        return self.panel.status.message.text

    def wait(self, failure=None):
        """Until all jobs have ended: well, or with this in the message."""
        self.app.wait_until(lambda: self.desk.activity.idle)
        if failure:
            assert self.desk.activity.state.name == "FAILED", self.message
            assert failure in self.message
        else:
            assert self.desk.activity.state.name == "READY", self.message

    def click(self, button, *answers):
        """`answers` are for the dialogs that it opens."""
        assert button.isVisible(), f"{button.text} is out of sight"
        assert button.isEnabled(), f"{button.text} is disabled"
        self.app.answers += answers
        button.click()
        self.app.processEvents()

    def do(self, button, *answers, failure=None):
        self.click(button, *answers)
        self.wait(failure)

    def unfold(self, fold):
        assert fold.isEnabled()
        fold.collapsed = False
        self.app.processEvents()

    def open_step(self, step):
        self.unfold(self.panel.folds[step])

    def choose(self, box, text):
        index = next(index for index in range(box.count) if text in box.itemText(index))
        box.currentIndex = index
        box._real.activated.emit(index)

    def type(self, field, text):
        field.setFocus()
        field.selectAll()
        QtTest.QTest.keyClicks(field._real, text)
        QtTest.QTest.keyClick(field._real, QtCore.Qt.Key_Return)
        field.clearFocus()

    def click_at(self, widget, x, y):
        QtTest.QTest.mouseClick(widget._real, QtCore.Qt.LeftButton, pos=QtCore.QPoint(x, y))

    def click_cell(self, grid, row, column):
        table = grid.widget
        middle = table.visualItemRect(table.item(row, column)).center()
        self.click_at(table.viewport(), middle.x(), middle.y())

    def click_in_view(self, *lps_points):
        """What a view does in place mode."""
        logic = slicer.app.applicationLogic()
        for point in lps_points:
            assert (
                logic.GetInteractionNode().GetCurrentInteractionMode() == slicer.vtkMRMLInteractionNode.Place
            )
            node = slicer.mrmlScene.GetNodeByID(logic.GetSelectionNode().GetActivePlaceNodeID())
            node.AddControlPointWorld(swap_lps_ras(point).tolist())

    def select(self, node):
        self.panel.segment.volume.setCurrentNodeID(node.GetID())

    def segment(self, volume, name="CTA"):
        node = add_scan(volume, name)
        self.select(node)
        self.do(self.panel.segment.segment)
        return node

    def save_and_reopen_scene(self, path):
        assert slicer.mrmlScene.WriteToMRB(str(path))
        slicer.mrmlScene.Clear(0)
        self.wait()
        assert self.case is None
        assert slicer.mrmlScene.ReadFromMRB(str(path), True)
        self.app.wait_until(lambda: self.case is not None)
        self.wait()
