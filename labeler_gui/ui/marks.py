"""What is drawn over the canvas besides the layers: the person's own clicks, the legend, and the inspector's arrows."""

import math

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QLinearGradient, QPainter, QPen, QPolygonF

from ..jobs.explain import explain
from ..jobs.views import HEAT
from .canvas import Canvas
from .lens import MAPS, Lens
from .theme import BAD, GOOD

_SHADE = QColor(20, 22, 26, 205)
_LEGEND_ROWS = 12


def strokes(canvas: Canvas, lens: Lens, painter: QPainter) -> None:
    classes = lens.session.project.classes
    for stroke in lens.session.work.strokes if canvas.overlay_shown and lens.stage != "picture" else ():
        line = canvas.transform.map(QPolygonF([QPointF(x + 0.5, y + 0.5) for x, y in stroke.points]))
        for colour, width in (("white", 3), (classes[stroke.label].colour, 0)):
            painter.setPen(QPen(QColor(colour), width + (7 if line.size() == 1 else 3), c=Qt.PenCapStyle.RoundCap))
            painter.drawPoint(line.first()) if line.size() == 1 else painter.drawPolyline(line)


def legend(canvas: Canvas, lens: Lens, painter: QPainter) -> None:
    """The classes on screen, or the scale of a map."""
    frame, project = lens.frame, lens.session.project
    if not (canvas.layers and canvas.overlay_shown) or lens.stage == "patches":
        return
    if lens.map != "labels" and frame:
        title = (
            f"Membership of {project.names.get(lens.session.label, 'no class')}"
            if lens.map == "heat"
            else MAPS[lens.map]
        )
        box = _box(painter, QPointF(10, 10), title, 34 * (lens.map in ("heat", "uncertainty")))
        if lens.map in ("heat", "uncertainty"):
            scale = QLinearGradient(box.topLeft(), box.topRight())
            scale.setStops([(index / (len(HEAT) - 1), QColor(colour)) for index, colour in enumerate(HEAT)])
            painter.fillRect(box.adjusted(8, 25, -8, -21), scale)
            for text, side in (("0", Qt.AlignmentFlag.AlignLeft), ("1", Qt.AlignmentFlag.AlignRight)):
                painter.drawText(box.adjusted(8, 0, -8, -2), side | Qt.AlignmentFlag.AlignBottom, text)
        return
    summary = lens.session.summary(lens.session.current)
    shown = [
        *lens.session.work.tags,
        *(summary.pixels if summary and lens.is_final else frame.step.labels.tolist() if frame else ()),
    ]
    at = QPointF(10, 10)
    for label in [label for label in dict.fromkeys(shown) if label in project.names][:_LEGEND_ROWS]:
        box = _box(painter, at, "      " + project.names[label][:30])
        painter.setBrush(QColor(project.classes[label].colour))
        painter.drawRoundedRect(QRectF(box.x() + 7, box.center().y() - 6, 12, 12), 2, 2)
        at += QPointF(0, box.height() + 2)


def arrows(canvas: Canvas, lens: Lens, painter: QPainter) -> None:
    """From each neighbour that supports the inspected patch's label (solid) or opposes it (dashed)."""
    trace, names = lens.viewer.trace, lens.session.project.names
    if not (trace and canvas.pyramid) or lens.index is None or lens.patch is None:
        return
    centres = [
        canvas.transform.map(QPointF(x, y)) for y, x in (trace.description.centroids * canvas.pyramid.shape).tolist()
    ]
    captions: dict[tuple[str, int], QRectF] = {}
    for neighbour in explain(trace, lens.index, lens.patch, names).neighbours:
        line = QLineF(centres[neighbour.patch], centres[lens.patch])
        colour = QColor(GOOD if neighbour.weight > 0 else BAD)
        line.setLength(max(line.length() - 10, 1))
        angles = (math.radians(line.angle()) + turn for turn in (0.4, -0.4))
        head = QPolygonF(
            [line.p2(), *(line.p2() - QPointF(math.cos(angle), -math.sin(angle)) * 13 for angle in angles)]
        )
        painter.setPen(QPen(QColor("white"), 5))
        painter.drawLine(line)
        painter.setPen(QPen(colour, 3, Qt.PenStyle.SolidLine if neighbour.weight > 0 else Qt.PenStyle.DotLine))
        painter.drawLine(line)
        painter.setPen(QPen(QColor("white"), 1))
        painter.setBrush(colour)
        painter.drawPolygon(head)
        text = f"{'+' if neighbour.weight > 0 else '−'} {neighbour.relation} {names.get(neighbour.label, '?')}"
        width = painter.fontMetrics().horizontalAdvance(text) + 16
        place = QRectF(min(max(line.x1() - width / 2, 0), canvas.width() - width), line.y1() - 11, width, 22)
        while any(place.intersects(other) for other in captions.values()):
            place.translate(0, -6)
        captions[text, neighbour.patch] = place
    for (text, _), place in captions.items():
        _box(painter, place.topLeft(), text)


def _box(painter: QPainter, at: QPointF, text: str, more: int = 0) -> QRectF:
    metrics = painter.fontMetrics()
    box = QRectF(at.x(), at.y(), max(metrics.horizontalAdvance(text) + 16, 4 * more), metrics.height() + 6 + more)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(_SHADE)
    painter.drawRoundedRect(box, 4, 4)
    painter.setPen(QColor("white"))
    painter.drawText(box.adjusted(8, 3, 0, 0), Qt.AlignmentFlag.AlignLeft, text)
    return box
