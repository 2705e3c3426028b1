"""One scrubber over the whole run, drawn as its convergence plot, and every class's map at that step."""

import math
from collections.abc import Mapping
from itertools import groupby

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QAction, QColor, QMouseEvent, QPainter, QPen, QPolygonF
from PySide6.QtWidgets import QWidget

from ...jobs.trace import TITLES
from ...jobs.views import heat_palette
from ..charts import Chart
from ..lens import MAPS, Lens
from ..theme import ACCENT, WARNING
from ..widgets import STRETCH, choice, column, fill, qimage, row, tool

_LOWEST, _HEAT = -5, heat_palette()[:, :3]  # the plot's floor, as a power of ten
_SHORT = {"first": "First", "fuzzy": "Fuzzy", "regions": "FCM", "pixels": "Pixels", "refine": "Mean field"}


class Scrubber(Chart):
    def __init__(self, lens: Lens) -> None:
        super().__init__("Mean change in membership (log scale). Drag to scrub.")
        self.lens = lens
        self.setMinimumSize(260, 100)

    def draw(self, painter: QPainter, area: QRectF) -> None:
        frames = self.lens.frames
        trace = self.lens.viewer.trace
        plot = area.adjusted(0, 0, 0, -self.line)
        painter.fillRect(plot, self.palette().base())
        if not (frames and trace):
            return self.write(painter, plot, "Tag this picture to see its run.", Qt.AlignmentFlag.AlignCenter, dim=True)
        width = plot.width() / len(frames)

        def height(change: float) -> float:
            return plot.top() + 4 + (plot.height() - 8) * math.log10(min(max(change, 10**_LOWEST), 1)) / _LOWEST

        painter.fillRect(
            QRectF((self.lens.index or 0) * width, plot.top(), width, plot.height()), QColor(52, 120, 240, 70)
        )
        for stage, members in groupby(range(len(frames)), lambda index: frames[index].step.stage):
            indices = list(members)
            span = QRectF(indices[0] * width, plot.bottom(), len(indices) * width, self.line)
            self.write(
                painter, span, _SHORT[stage] if span.width() < 150 else TITLES[stage], Qt.AlignmentFlag.AlignCenter
            )
            painter.setPen(self.palette().mid().color())
            painter.drawLine(QPointF(span.left(), plot.top()), span.bottomLeft())
            points = [QPointF((index + 0.5) * width, height(frames[index].step.change)) for index in indices if index]
            if stage == "fuzzy":
                painter.setPen(QPen(QColor(WARNING), 1, Qt.PenStyle.DashLine))
                painter.drawLine(QPointF(span.left(), y := height(trace.settings.tolerance)), QPointF(span.right(), y))
                painter.drawText(
                    QPointF(span.left() + 3, min(y + self.line - 4, plot.bottom() - 2)),
                    f"stops under {trace.settings.tolerance:g}",
                )
            painter.setPen(QPen(QColor(ACCENT), 2))
            painter.drawPolyline(QPolygonF(points))
            for point in points:
                painter.drawEllipse(point, 2, 2)
        return None

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.lens.seek(int(event.position().x() / self.width() * len(self.lens.frames)))

    mouseMoveEvent = mousePressEvent


class SmallMaps(Chart):
    """A click on one shows it large."""

    def __init__(self, lens: Lens) -> None:
        super().__init__("Each class's membership")
        self.lens, self._cells = lens, list[tuple[QRectF, int]]()
        self.setMinimumWidth(200)

    def draw(self, painter: QPainter, area: QRectF) -> None:
        self._cells = []
        if not (frame := self.lens.frame):
            return
        labels, aspect = frame.step.labels.tolist(), frame.patches.shape[1] / frame.patches.shape[0]
        width = min(area.width() / len(labels), (area.height() - self.line) * aspect + 4)
        stride = max(1, max(frame.patches.shape) // 160)
        for index, label in enumerate(labels):
            cell = QRectF(index * width, area.y(), width - 4, (width - 4) / aspect)
            painter.drawImage(cell, qimage(np.take(_HEAT, frame.membership(label)[::stride, ::stride], 0)))
            self.write(
                painter,
                QRectF(cell.x(), cell.bottom(), width - 4, self.line),
                self.lens.session.project.names.get(label, "?"),
            )
            self._cells.append((cell, label))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        for cell, label in self._cells:
            if cell.contains(event.position()):
                self.lens.session.choose(label)
                self.lens.show_map("heat")


class Timeline(QWidget):
    def __init__(self, lens: Lens, actions: Mapping[str, QAction]) -> None:
        super().__init__()
        self.lens, self.scrubber, self.maps = lens, Scrubber(lens), SmallMaps(lens)
        self.map = choice(lambda: lens.show_map(self.map.currentData()))
        self.map.setMinimumContentsLength(24)
        controls = row(
            *(tool(actions[name]) for name in ("step_back", "replay", "step_on")),
            self.map,
            STRETCH,
            tool(actions["pin"], True),
            tool(actions["export_trace"], True),
        )
        self.setLayout(column(controls, plots := row(self.scrubber, self.maps), margin=4))
        plots.setStretch(0, 3)
        plots.setStretch(1, 2)
        self.setMaximumHeight(190)
        lens.changed.connect(self._draw)

    def _draw(self) -> None:
        lacking = {"errors": self.lens.truth is None, "difference": not self.lens.pinned}
        fill(
            self.map,
            [(title + (" (there is none)" if lacking.get(name, False) else ""), name) for name, title in MAPS.items()],
            self.lens.map,
        )
        self.update()
