"""The picture and its layers, with zoom and pan. Only what is in view is ever drawn, whatever the picture's size."""

import math
from collections.abc import Callable
from typing import Protocol

import cv2
import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRect, QRectF, Qt, Signal
from PySide6.QtGui import (
    QImage,
    QKeyEvent,
    QMouseEvent,
    QNativeGestureEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QTransform,
    QWheelEvent,
)
from PySide6.QtWidgets import QWidget

from ..jobs.views import Layer, borders, sampled
from .loading import Pyramid
from .widgets import having

_MOST_ZOOM, _MARGIN = 64.0, 8
_BORDER = np.uint32(0xC8C8C8C8)


class Pointer(Protocol):
    """What a tool hears from the canvas. Points are in the picture's pixels."""

    def press(self, point: QPointF, event: QMouseEvent) -> None: ...
    def move(self, point: QPointF) -> None: ...
    def release(self, point: QPointF) -> None: ...
    def key(self, key: int) -> bool: ...
    def draw(self, painter: QPainter) -> None: ...


class Canvas(QWidget):
    viewed = Signal()
    hovered = Signal(object)  # a point of the picture, or None

    def __init__(self) -> None:
        super().__init__()
        having(self, mouseTracking=True, focusPolicy=Qt.FocusPolicy.StrongFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setMinimumSize(200, 150)
        self.pyramid: Pyramid | None = None
        self.layers: list[Layer] = []
        self.marks: list[Callable[[QPainter], None]] = []  # drawn on top, in the widget's coordinates
        self.tool: Pointer | None = None
        self.message = ""  # shown where there is no picture
        self.opacity, self.overlay_shown = 0.5, True
        self.zoom, self.origin = 1.0, QPointF()
        self._levels: np.ndarray | None = None
        self._fitted, self._space, self._pressed = True, False, False
        self._grip: QPointF | None = None
        self._backdrop: tuple[object, np.ndarray, QImage] | None = None

    @property
    def transform(self) -> QTransform:
        return QTransform(self.zoom, 0, 0, self.zoom, self.origin.x(), self.origin.y())

    def show_picture(self, pyramid: Pyramid | None, refit: bool) -> None:
        self.pyramid, self._backdrop = pyramid, None
        self.fit() if refit or self._fitted else self.update()

    def fit(self) -> None:
        if self.pyramid:
            height, width = self.pyramid.shape
            zoom = min((self.width() - 2 * _MARGIN) / width, (self.height() - 2 * _MARGIN) / height, _MOST_ZOOM)
            self.look(zoom, QPointF(self.width() - zoom * width, self.height() - zoom * height) / 2)
        self._fitted = True
        self.update()

    def look(self, zoom: float, origin: QPointF) -> None:
        if (zoom, origin) != (self.zoom, self.origin):
            self.zoom, self.origin, self._fitted = zoom, origin, False
            self.update()
            self.viewed.emit()

    def zoom_by(self, factor: float, at: QPointF | None = None) -> None:
        if self.pyramid:
            at = QRectF(self.rect()).center() if at is None else at
            zoom = min(max(self.zoom * factor, 60 / max(self.pyramid.shape)), _MOST_ZOOM)
            self.look(zoom, at - (at - self.origin) * (zoom / self.zoom))

    def adjust(self, brightness: float, contrast: float) -> None:
        """Each from -1 to 1. Only the view changes."""
        levels = ((np.arange(256) / 255) ** 3**-brightness - 0.5) * 3**contrast + 0.5
        self._levels = np.clip(levels * 255 + 0.5, 0, 255).astype(np.uint8) if brightness or contrast else None
        self._backdrop = None
        self.update()

    def to_picture(self, point: QPointF) -> QPointF:
        return (point - self.origin) / self.zoom

    def repaint_around(self, area: QRectF) -> None:
        """`area` is in the picture's pixels."""
        self.update(self.transform.mapRect(area).toAlignedRect().adjusted(-4, -4, 4, 4))

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(event.rect(), self.palette().alternateBase())
            if not self.pyramid:
                painter.drawText(
                    self.rect().adjusted(40, 0, -40, 0),
                    Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap,
                    self.message,
                )
                return
            ratio, (height, width) = self.devicePixelRatioF(), self.pyramid.shape
            device = QTransform.fromScale(ratio, ratio)
            covered = (self.transform * device).mapRect(QRectF(0, 0, width, height)).toRect()
            whole = covered & device.mapRect(self.rect())
            part = whole & device.mapRect(event.rect()).adjusted(-2, -2, 2, 2)
            if not part.isEmpty():
                painter.save()
                painter.scale(1 / ratio, 1 / ratio)
                painter.drawImage(whole.topLeft(), self._picture(whole, ratio))
                for layer in self.layers if self.overlay_shown else ():
                    self._draw_layer(painter, layer, part, ratio)
                painter.restore()
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for mark in (*self.marks, *([self.tool.draw] if self.tool else [])):
                painter.save()
                mark(painter)
                painter.restore()

    def _picture(self, area: QRect, ratio: float) -> QImage:
        assert self.pyramid
        key, (height, width) = (area, self.zoom, self.origin, ratio), self.pyramid.shape
        if not self._backdrop or self._backdrop[0] != key:
            zoom, levels = self.zoom * ratio, self.pyramid.levels
            level = levels[min(max(int(math.log2(levels[0].shape[1] / width / zoom) + 0.3), 0), len(levels) - 1)]
            steps = np.array([level.shape[1] / width, level.shape[0] / height]) / zoom
            first = (
                np.array([area.x() - self.origin.x() * ratio, area.y() - self.origin.y() * ratio]) + 0.5
            ) * steps - 0.5
            (left, top) = np.maximum(first - 1, 0).astype(int)
            (right, bottom) = (first + steps * area.size().toTuple() + 3).astype(int)
            matrix = np.column_stack([np.diag(steps), first - (left, top)])
            flags = cv2.WARP_INVERSE_MAP | (cv2.INTER_NEAREST if steps[0] < 0.17 else cv2.INTER_LINEAR)
            pixels = cv2.warpAffine(
                level[top:bottom, left:right],
                matrix,
                area.size().toTuple(),
                flags=flags,
                borderMode=cv2.BORDER_REPLICATE,
            )
            pixels = cv2.cvtColor(pixels if self._levels is None else cv2.LUT(pixels, self._levels), cv2.COLOR_RGB2BGRA)
            self._backdrop = key, pixels, QImage(pixels.data, area.width(), area.height(), QImage.Format.Format_RGB32)
        return self._backdrop[2]

    def _draw_layer(self, painter: QPainter, layer: Layer, area: QRect, ratio: float) -> None:
        assert self.pyramid
        rows, columns = (
            ((np.arange(first, first + count) + 0.5) / ratio - origin) / (self.zoom * size)
            for first, count, origin, size in zip(
                (area.y(), area.x()),
                (area.height(), area.width()),
                (self.origin.y(), self.origin.x()),
                self.pyramid.shape,
                strict=True,
            )
        )
        values = sampled(layer.values, rows, columns)
        alpha = layer.palette[:, 3:] * max(self.opacity, layer.least_opacity)
        table = np.hstack([layer.palette[:, 2::-1] * (alpha / 255), alpha]).astype(np.uint8, order="C").view(np.int32)
        pixels = cv2.LUT(values, table)
        if layer.outlined:
            np.copyto(pixels.view(np.uint32), _BORDER, where=borders(values))
        painter.drawImage(
            area.topLeft(), QImage(pixels.data, area.width(), area.height(), QImage.Format.Format_ARGB32_Premultiplied)
        )

    def resizeEvent(self, event: QResizeEvent) -> None:
        if self._fitted:
            self.fit()

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.zoom_by(1.25 ** (event.angleDelta().y() / 120), event.position())

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QNativeGestureEvent) and event.gestureType() == Qt.NativeGestureType.ZoomNativeGesture:
            self.zoom_by(1 + event.value(), event.position())
        elif event.type() == QEvent.Type.Leave:
            self.hovered.emit(None)
        elif event.type() == QEvent.Type.FocusOut:
            self._space = False
        return super().event(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self._space or not self.tool or event.button() == Qt.MouseButton.MiddleButton:
            self._grip = event.position() - self.origin
        elif self.pyramid and not self._pressed:
            self._pressed = True
            self.tool.press(self.to_picture(event.position()), event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._grip is not None:
            self.look(self.zoom, event.position() - self._grip)
        elif self.pyramid:
            self.hovered.emit(point := self.to_picture(event.position()))
            if self.tool:
                self.tool.move(point)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        pressed, self._pressed, self._grip = self._pressed, False, None
        if pressed and self.tool:
            self.tool.release(self.to_picture(event.position()))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Space:
            self._space = True
            self.setCursor(Qt.CursorShape.OpenHandCursor)
        elif not (self.tool and self.tool.key(event.key())):
            event.ignore()

    def keyReleaseEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Space and not event.isAutoRepeat():
            self._space = False
            self.setCursor(Qt.CursorShape.CrossCursor)

    def enterEvent(self, event: QEvent) -> None:
        if not self.window().focusWidget() or not self.window().focusWidget().inherits("QLineEdit"):
            self.setFocus()  # so that Space pans at once, though not while someone is typing
