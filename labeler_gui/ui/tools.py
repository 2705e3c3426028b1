"""The canvas tools, one small class each."""

import cv2
import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPen, QPolygonF

from ..engine.arrays import resampled
from ..formats.shapes import Region, cropped, filled
from ..jobs.views import Layer, class_palette
from ..names import UNLABELLED
from ..project import edits, masks
from ..project.records import ERASE, Stroke
from .canvas import Canvas
from .lens import Lens

_CLOSE = 8  # screen pixels


class Tool:
    """The right button works with background, and Alt picks the class under the pointer."""

    title, icon, hint = "", "", ""

    def __init__(self, canvas: Canvas, lens: Lens) -> None:
        self.canvas = canvas
        self.lens = lens
        self.viewer = lens.viewer
        self.session = lens.session
        self.project = lens.session.project
        self.label = UNLABELLED
        self.points: list[QPointF] = []
        self.preview: Layer | None = None

    def press(self, point: QPointF, event: QMouseEvent) -> None:
        if not self.viewer.seen():
            return
        if event.modifiers() & Qt.KeyboardModifier.AltModifier:
            if self.viewer.overlay and (pixel := self.pixel(point)):
                self.session.choose(int(self.viewer.overlay.mask[pixel[1], pixel[0]]))
            return
        self.label = self.session.numbered()[0] if event.button() == Qt.MouseButton.RightButton else self.session.label
        if not self.lens.is_final:
            self.lens.show_stage("mask")
        self.begin(point, event)

    def begin(self, point: QPointF, event: QMouseEvent) -> None:
        pass

    def move(self, point: QPointF) -> None:
        pass

    def release(self, point: QPointF) -> None:
        pass

    def key(self, key: int) -> bool:
        if key == Qt.Key.Key_Escape:
            self.reset()
        return key == Qt.Key.Key_Escape

    def draw(self, painter: QPainter) -> None:
        pass

    def reset(self) -> None:
        self.points, self.preview = [], None
        if self.viewer.held:
            self.viewer.release()
        self.lens.changed.emit()

    def pixel(self, point: QPointF) -> tuple[int, int] | None:
        """(x, y), if the point is on the picture."""
        height, width = self.canvas.pyramid.shape if self.canvas.pyramid else (0, 0)
        return (int(point.x()), int(point.y())) if 0 <= point.x() < width and 0 <= point.y() < height else None

    def paint(self, region: Region) -> Region:
        """Show an exact edit at once. Return the part of it that no lock forbids."""
        overlay = self.viewer.paintable()
        if locked := self.project.locked:
            region = region._replace(bitmap=region.bitmap & ~masks.holding(overlay.mask[region.box], locked))
        masks.paint(overlay.mask, overlay.under, self.label, *region)
        self.canvas.repaint_around(QRectF(region.left, region.top, *region.bitmap.shape[::-1]))
        return region

    def keep(self, region: Region) -> None:
        if (seen := self.viewer.seen()) and self.session.current is not None and region.bitmap.any():
            edits.add_stamp(self.project, self.session.current, self.label, *region, seen)

    def pens(self, width: float) -> list[QPen]:
        """A white edge, and the class's colour on it."""
        colour = self.project.classes[self.label].colour if self.label in self.project.classes else "grey"
        style = Qt.PenStyle.SolidLine, Qt.PenCapStyle.RoundCap, Qt.PenJoinStyle.RoundJoin
        return [QPen(QColor("white"), width + 2, *style), QPen(QColor(colour), width, *style)]


class Smart(Tool):
    title = "Smart click"
    icon = "auto-fix"
    hint = "Click or scribble on what is wrong. Right-click for background."

    def begin(self, point: QPointF, event: QMouseEvent) -> None:
        if self.label != UNLABELLED:
            self.points = [point]
        elif event.button() == Qt.MouseButton.RightButton:
            self.session.told.emit(
                "There is no background while “My tags name everything in the picture” is on.", False
            )
        else:
            self.session.told.emit("Pick a class first: press its digit, or C and type its name.", False)

    def move(self, point: QPointF) -> None:
        if self.points and (point - self.points[-1]).manhattanLength() * self.canvas.zoom > 4:
            self.canvas.repaint_around(QRectF(self.points[-1], point).normalized())
            self.points.append(point)

    def release(self, point: QPointF) -> None:
        pixels, self.points = tuple(dict.fromkeys(filter(None, map(self.pixel, self.points)))), []
        if pixels and (seen := self.viewer.seen()) and self.session.current is not None:
            edits.add_stroke(self.project, self.session.current, Stroke(self.label, pixels), seen)
        self.canvas.update()

    def draw(self, painter: QPainter) -> None:
        for pen in self.pens(4) if self.points else ():
            painter.setPen(pen)
            painter.drawPolyline(self.canvas.transform.map(QPolygonF(self.points)))


class Brush(Tool):
    title, icon, hint = "Brush", "brush", "Paint exactly. [ and ] change the size."
    size = 24.0  # across, in screen pixels; the eraser shares it

    def __init__(self, canvas: Canvas, lens: Lens) -> None:
        super().__init__(canvas, lens)
        self._dabs: list[Region] = []
        self._at: QPointF | None = None

    def begin(self, point: QPointF, event: QMouseEvent) -> None:
        self.viewer.held, self.points, self._dabs = True, [point], []
        self.move(point)

    def move(self, point: QPointF) -> None:
        radius = max(Brush.size / 2 / self.canvas.zoom, 0.5)
        for centre in filter(None, (self._at, point)):
            self.canvas.repaint_around(QRectF(centre.x() - radius, centre.y() - radius, 2 * radius, 2 * radius))
        self._at = point
        if self.points and self.viewer.pyramid:
            self._dabs.append(self.paint(swept(self.points[-1], point, radius, self.viewer.pyramid.shape)))
            self.points = [point]

    def release(self, point: QPointF) -> None:
        if self.points and (dabs := [dab for dab in self._dabs if dab.bitmap.size]):
            self.keep(joined(dabs))
        self.reset()

    def draw(self, painter: QPainter) -> None:
        for colour, width in (("black", 2.5), ("white", 1.0)) if self._at and self.canvas.underMouse() else ():
            painter.setPen(QPen(QColor(colour), width))
            radius = max(Brush.size, self.canvas.zoom) / 2
            painter.drawEllipse(self.canvas.transform.map(self._at or QPointF()), radius, radius)


class Eraser(Brush):
    title, icon, hint = "Eraser", "eraser", "Take back your own paint, clicks and scribbles."

    def begin(self, point: QPointF, event: QMouseEvent) -> None:
        self.label = ERASE
        super().begin(point, event)


class PatchFill(Tool):
    title, icon, hint = "Patch fill", "texture-box", "Click a patch, or drag over several."

    def __init__(self, canvas: Canvas, lens: Lens) -> None:
        super().__init__(canvas, lens)
        self._patches: set[int] = set()

    def begin(self, point: QPointF, event: QMouseEvent) -> None:
        self.points, self._patches = [point], set()
        self.move(point)

    def move(self, point: QPointF) -> None:
        under = {patch_at(self.lens, point)} - {None}
        patches = self._patches | under if self.points else under
        if self.viewer.trace and (patches != self._patches or not self.preview):
            self._patches = {patch for patch in patches if patch is not None}
            palette = np.zeros((256, 4), np.uint8)
            palette[1] = class_palette(self.project.classes)[self.label if self.points else self.session.label]
            chosen = np.isin(np.arange(256), list(self._patches)).astype(np.uint8)
            self.preview = Layer(cv2.LUT(self.viewer.trace.patches, chosen), palette, True, 0.6)
            self.lens.changed.emit()

    def release(self, point: QPointF) -> None:
        if self.points and self.preview and self.viewer.pyramid:
            self.keep(self.paint(cropped(resampled(self.preview.values, self.viewer.pyramid.shape).view(bool))))
        self.reset()


class RegionFill(Tool):
    title = "Region fill"
    icon = "format-color-fill"
    hint = "Click a region to give all of it the chosen class."

    def begin(self, point: QPointF, event: QMouseEvent) -> None:
        if self.viewer.overlay and (pixel := self.pixel(point)):
            mask = self.viewer.overlay.mask
            reached = np.zeros((mask.shape[0] + 2, mask.shape[1] + 2), np.uint8)
            left, top, width, height = cv2.floodFill(
                mask, reached, pixel, 0, flags=4 | 1 << 8 | cv2.FLOODFILL_MASK_ONLY
            )[3]
            self.keep(
                self.paint(
                    Region(left, top, reached[top + 1 : top + height + 1, left + 1 : left + width + 1].view(bool))
                )
            )


class Polygon(Tool):
    title = "Polygon"
    icon = "vector-polygon"
    hint = "Click the corners. Enter or the first corner closes it, Backspace takes one back."

    def __init__(self, canvas: Canvas, lens: Lens) -> None:
        super().__init__(canvas, lens)
        self._at = QPointF()

    def begin(self, point: QPointF, event: QMouseEvent) -> None:
        ends = (self.points[0], self.points[-1]) if len(self.points) > 2 else ()
        if any((point - end).manhattanLength() * self.canvas.zoom < _CLOSE for end in ends):
            self.key(Qt.Key.Key_Return)
        else:
            self.points.append(point)
            self.move(point)

    def move(self, point: QPointF) -> None:
        self._at = point
        if self.points:
            self.canvas.update()

    def key(self, key: int) -> bool:
        if key in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and len(self.points) > 2 and self.viewer.pyramid:
            self.keep(
                self.paint(filled(np.array([point.toTuple() for point in self.points]), self.viewer.pyramid.shape))
            )
            self.reset()
        elif key == Qt.Key.Key_Backspace and self.points:
            self.points.pop()
            self.canvas.update()
        else:
            return super().key(key)
        return True

    def draw(self, painter: QPainter) -> None:
        for pen in self.pens(2) if self.points else ():
            painter.setPen(pen)
            painter.drawPolygon(self.canvas.transform.map(QPolygonF([*self.points, self._at])))
            painter.drawEllipse(self.canvas.transform.map(self.points[0]), 4, 4)


class Inspect(Tool):
    title, icon, hint = "Inspect", "magnify-scan", "Click a patch to see why it has its label."

    def press(self, point: QPointF, event: QMouseEvent) -> None:
        self.lens.inspect(patch_at(self.lens, point))


TOOLS: dict[str, type[Tool]] = {
    "smart": Smart, "brush": Brush, "eraser": Eraser, "patch_fill": PatchFill, "region_fill": RegionFill,
    "polygon": Polygon, "inspect": Inspect,
}  # fmt: skip


def patch_at(lens: Lens, point: QPointF) -> int | None:
    if not (lens.viewer.trace and lens.viewer.pyramid):
        return None
    patches = lens.viewer.trace.patches
    where = np.array([point.y(), point.x()]) / lens.viewer.pyramid.shape
    return int(patches[tuple((where * patches.shape).astype(int))]) if ((where >= 0) & (where < 1)).all() else None


def swept(start: QPointF, end: QPointF, radius: float, shape: tuple[int, ...]) -> Region:
    """The pixels that a disc covers on its way. A radius of a half is one pixel wide."""
    ends = np.floor([start.toTuple(), end.toTuple()]).astype(int)
    reach = int(radius) + 1
    first, last = np.clip([ends.min(0) - reach, ends.max(0) + reach + 1], 0, shape[::-1])
    bitmap = np.zeros((last - first)[::-1], np.uint8)
    if bitmap.size:
        cv2.line(bitmap, *(ends - first).tolist(), 1, min(max(1, int(2 * radius)), 32_000))
    return Region(int(first[0]), int(first[1]), bitmap.view(bool))


def joined(regions: list[Region]) -> Region:
    left, top = min(region.left for region in regions), min(region.top for region in regions)
    bitmap = np.zeros((max(r.box[0].stop for r in regions) - top, max(r.box[1].stop for r in regions) - left), bool)
    for region in regions:
        bitmap[region._replace(left=region.left - left, top=region.top - top).box] |= region.bitmap
    return Region(left, top, bitmap)
