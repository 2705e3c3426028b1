"""Bars, lines and matrices, in the window's own colours. A right click saves any of them as a picture."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QContextMenuEvent, QMouseEvent, QPainter, QPaintEvent, QPen, QPixmap, QPolygonF
from PySide6.QtWidgets import QFileDialog, QMenu, QWidget

from ..errors import LabelerError
from ..jobs.views import heat_palette
from .widgets import plain_tip, qimage

_LEFT, _RIGHT = (
    side | Qt.AlignmentFlag.AlignVCenter for side in (Qt.AlignmentFlag.AlignLeft, Qt.AlignmentFlag.AlignRight)
)
_HEAT = heat_palette()[:, :3]


def save_picture(widget: QWidget) -> None:
    if name := QFileDialog.getSaveFileName(widget, "Save as a picture", "chart.png", "PNG (*.png)")[0]:
        pixmap = QPixmap(widget.size() * 2)
        pixmap.setDevicePixelRatio(2)
        widget.render(pixmap)
        if not pixmap.save(name, "PNG"):
            raise LabelerError(f"{Path(name)} could not be written.")


class Chart(QWidget):
    def __init__(self, title: str) -> None:
        super().__init__()
        self.title, self.line = title, self.fontMetrics().height() + 3

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            self.write(painter, QRectF(0, 0, self.width(), self.line), self.title, dim=True)
            self.draw(painter, QRectF(0, self.line + 1, self.width() - 1, self.height() - self.line - 3))

    def draw(self, painter: QPainter, area: QRectF) -> None:
        raise NotImplementedError

    def write(
        self, painter: QPainter, area: QRectF, text: str, align: Qt.AlignmentFlag = _LEFT, dim: bool = False
    ) -> None:
        painter.setPen((self.palette().placeholderText() if dim else self.palette().text()).color())
        painter.drawText(
            area, align, self.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, int(area.width()))
        )

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addAction("Save as a picture…", lambda: save_picture(self))
        menu.popup(event.globalPos())


class Bars(Chart):
    def __init__(self, title: str) -> None:
        super().__init__(title)
        self.rows: Sequence[tuple[str, float, str, str]] = ()

    def set(self, rows: Sequence[tuple[str, float, str, str]]) -> None:
        """Each row is a name, a value, the value as text and a colour. Values below zero go to the left."""
        self.rows = rows
        self.setFixedHeight((len(rows) + 1) * self.line + 4)
        self.update()

    def draw(self, painter: QPainter, area: QRectF) -> None:
        values, measure = [0, *(row[1] for row in self.rows)], self.fontMetrics().horizontalAdvance
        names = min(max((measure(row[0]) for row in self.rows), default=0) + 8, area.width() * 0.48)
        numbers = max((measure(row[2]) for row in self.rows), default=0) + 8
        scale = (area.width() - names - numbers) / (max(values) - min(values) or 1)
        for index, (name, value, text, colour) in enumerate(self.rows):
            top = area.y() + index * self.line
            self.write(painter, QRectF(0, top, names, self.line), name)
            self.write(painter, QRectF(area.width() - numbers, top, numbers, self.line), text, _RIGHT)
            painter.fillRect(
                QRectF(names - min(values) * scale, top + 3, value * scale, self.line - 6).normalized(), QColor(colour)
            )


class Lines(Chart):
    """Series over the steps of a run, each named at its end."""

    def __init__(self, title: str, height: int = 130) -> None:
        super().__init__(title)
        self.setFixedHeight(height)
        self.series: Sequence[tuple[str, str, np.ndarray]] = ()
        self.at: int | None = None

    def set(self, series: Sequence[tuple[str, str, np.ndarray]], at: int | None) -> None:
        """Each is a name, a colour, and values from 0 to 1."""
        self.series, self.at = series, at
        self.update()

    def draw(self, painter: QPainter, area: QRectF) -> None:
        plot, free = area.adjusted(14, 4, -86, -4), area.y() - 3
        painter.fillRect(plot, self.palette().base())
        for text, y in (("1", plot.top() - 3), ("0", plot.bottom() - self.line + 3)):
            self.write(painter, QRectF(0, y, 14, self.line), text, dim=True)
        for rank, (name, colour, values) in enumerate(sorted(self.series, key=lambda one: -one[2][-1])):
            points = [
                QPointF(
                    plot.x() + plot.width() * step / max(len(values) - 1, 1),
                    plot.bottom() - plot.height() * float(value),
                )
                for step, value in enumerate(values)
            ]
            if self.at is not None and not rank and self.at < len(points):
                painter.setPen(QPen(self.palette().placeholderText(), 1))
                painter.drawLine(QPointF(points[self.at].x(), plot.top()), QPointF(points[self.at].x(), plot.bottom()))
            painter.setPen(QPen(QColor("#8b9099" if colour == "#000000" else colour), 2))
            painter.drawPolyline(QPolygonF(points))
            if (room := int(area.height() // (self.line - 3))) > rank:
                lowest = area.bottom() - (min(len(self.series), room) - rank) * (self.line - 3)
                free = min(max(points[-1].y() - self.line / 2, free), lowest)
                painter.fillRect(QRectF(plot.right() + 3, free + 5, 7, 7), painter.pen().color())
                self.write(painter, QRectF(plot.right() + 13, free, 73, self.line), name)
                free += self.line - 3


class Matrix(Chart):
    """Hovering gives a cell's value. Names are drawn where there is room for them."""

    def __init__(self, title: str, named: bool = True) -> None:
        super().__init__(title)
        self.setMouseTracking(True)
        self.values = np.zeros((0, 0))
        self.rows = list[str]()
        self.columns = list[str]()
        self._named = named
        self._grid = QRectF()
        self._format = ".2f"

    def set(self, values: np.ndarray, rows: Sequence[str], columns: Sequence[str], format: str = ".2f") -> None:
        self.values = values
        self.rows = list(rows)
        self.columns = list(columns)
        self._format = format
        self.setFixedHeight(self.line + (min(len(rows) * (self.line - 2), 520) + 66 if self._named else 62))
        self.update()

    def draw(self, painter: QPainter, area: QRectF) -> None:
        if not self.values.size:
            return
        grid = self._grid = area.adjusted(84, 0, 0, -62) if self._named else area
        top = 1.0 if self._format != ",.0f" else float(self.values.max() or 1)
        painter.drawImage(
            grid, qimage(_HEAT[(np.sqrt(np.clip(np.nan_to_num(self.values) / top, 0, 1)) * 255).astype(np.uint8)])
        )
        height, width = grid.height() / len(self.rows), grid.width() / len(self.columns)
        font = painter.font()
        font.setPixelSize(max(7, min(self.fontInfo().pixelSize(), int(min(height, width)))))
        painter.setFont(font)
        for index, name in enumerate(self.rows if self._named and height > 7 else ()):
            self.write(painter, QRectF(0, grid.y() + index * height, 80, height), name, _RIGHT)
        for (row, column), value in np.ndenumerate(self.values) if width > 30 and height > 11 else ():
            painter.setPen(QColor("black" if value > 0.5 * top else "white"))
            cell = QRectF(grid.x() + column * width, grid.y() + row * height, width, height)
            painter.drawText(cell, Qt.AlignmentFlag.AlignCenter, f"{value:{self._format}}")
        painter.rotate(-90)
        for index, name in enumerate(self.columns if self._named and width > 7 else ()):
            self.write(painter, QRectF(-area.bottom(), grid.x() + index * width, 60, width), name, _RIGHT)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.values.size and self._grid.contains(at := event.position()):
            row = min(int((at.y() - self._grid.y()) / self._grid.height() * len(self.rows)), len(self.rows) - 1)
            column = min(int((at.x() - self._grid.x()) / self._grid.width() * len(self.columns)), len(self.columns) - 1)
            self.setToolTip(
                plain_tip(f"{self.rows[row]}, {self.columns[column]}: {self.values[row, column]:{self._format}}")
            )
