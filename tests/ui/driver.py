"""Works the real window with key and mouse events."""

import time

from PySide6.QtCore import QEvent, QPointF, Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialog

from labeler_gui.ui.shell import Shell

LEFT = Qt.MouseButton.LeftButton


class Driver:
    def __init__(self, folder, home=None):
        self.shell = Shell()
        self.shell.resize(1280, 720)
        self.shell.show()
        self.shell.open(folder, home)
        self.wait(lambda: not self.shell.lane.busy)
        self.activate()
        if self.shell.bench:
            self.bench = self.shell.bench
            self.session, self.viewer, self.canvas = self.bench.session, self.bench.viewer, self.bench.easel.canvas
            self.project = self.session.project

    def activate(self):
        self.shell.activateWindow()
        self.wait(lambda: QApplication.focusWindow() is self.shell.windowHandle())

    def wait(self, condition, seconds=120):
        deadline = time.monotonic() + seconds
        while True:
            QApplication.processEvents()
            QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
            if condition():
                return
            assert time.monotonic() < deadline, "the window never got there"
            time.sleep(0.001)

    def settle(self):
        """Wait for the picture on screen, and for the job that was asked for."""
        self.wait(lambda: not any(lane.busy for lane in (*self.viewer.lanes, self.bench.tasks.lane)))

    def keys(self, *keys):
        for key in keys:
            if (
                QApplication.focusWindow() is not self.shell.windowHandle()
            ):  # with no screen, a closed pop-up gives nothing back
                self.activate()
            QTest.keySequence(self.shell.focusWidget() or self.shell, QKeySequence(key))

    def type(self, text):
        QTest.keyClicks(self.shell.focusWidget(), text)
        QApplication.processEvents()  # the pop-up of completions opens

    def tag(self, text):
        self.keys("T")
        self.type(text)
        self.keys("Return")

    def drag(self, *pixels, button=LEFT):
        """Each is (x, y) in the picture. One alone is a click."""
        points = [self.canvas.transform.map(QPointF(x + 0.5, y + 0.5)).toPoint() for x, y in pixels]
        QTest.mousePress(self.canvas, button, pos=points[0])
        for point in points[1:]:
            QTest.mouseMove(self.canvas, point)
        QTest.mouseRelease(self.canvas, button, pos=points[-1])

    def click(self, widget):
        QTest.mouseClick(widget, LEFT)

    def dialog(self):
        self.wait(lambda: any(one.isVisible() for one in self.shell.findChildren(QDialog)))
        return next(one for one in self.shell.findChildren(QDialog) if one.isVisible())

    def confirm(self):
        self.click(self.dialog().confirm)
        self.activate()
        self.settle()

    def close(self):
        assert self.shell.close()
        self.shell.deleteLater()
        self.wait(lambda: True)
