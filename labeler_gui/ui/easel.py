"""The middle of the window: the canvas with its tool, the pinned result beside it, and the stages below."""

from functools import partial

import cv2
import numpy as np
from PySide6.QtCore import QPointF, Qt, Signal
from PySide6.QtWidgets import QButtonGroup, QSlider, QToolButton, QWidget

from ..engine.arrays import resampled
from ..jobs.trace import Frame
from ..jobs.views import Layer, class_palette
from ..names import UNLABELLED
from . import marks
from .canvas import Canvas
from .lens import STAGES, Lens
from .tools import TOOLS, Brush, Tool
from .widgets import STRETCH, caption, clipped, column, having, holding, row

_INSPECTED, _TURNED = (255, 255, 255, 110), (255, 235, 60, 255)


class Easel(QWidget):
    pointed = Signal(str)  # what is under the pointer

    def __init__(self, lens: Lens) -> None:
        super().__init__()
        self.lens, self.viewer, self.session = lens, lens.viewer, lens.session
        self.canvas, self.twin, self.debugging = Canvas(), Canvas(), False
        self.tools = {name: kind(self.canvas, lens) for name, kind in TOOLS.items()}
        self.tool: Tool = self.tools["smart"]
        self.canvas.tool = self.tool
        self.canvas.setCursor(Qt.CursorShape.CrossCursor)
        self.canvas.marks = [partial(mark, self.canvas, lens) for mark in (marks.strokes, marks.legend, marks.arrows)]
        self._step = clipped(caption(dim=True))
        self._titles = (clipped(caption()), clipped(caption()))
        self.opacity = having(
            QSlider(Qt.Orientation.Horizontal),
            maximum=100,
            value=50,
            toolTip="Overlay opacity",
            focusPolicy=Qt.FocusPolicy.NoFocus,
        )
        self.opacity.setFixedWidth(80)
        self.stages, self.extras = QButtonGroup(self), row()
        stages = row(margin=0)
        stages.setSpacing(1)
        for index, (stage, title) in enumerate(STAGES.items()):
            choice = having(QToolButton(), text=title, checkable=True, focusPolicy=Qt.FocusPolicy.NoFocus)
            choice.clicked.connect(lambda _=False, stage=stage: lens.show_stage(stage))
            choice.setMinimumWidth(40)
            self.stages.addButton(choice, index)
            stages.addWidget(choice)
        self._pinned = holding(column(self._titles[0], self.twin))
        pair = row(self._pinned, holding(column(self._titles[1], self.canvas)))
        self.setLayout(
            layout := column(pair, column(row(stages, STRETCH, self.opacity), row(self._step, self.extras), margin=4))
        )
        layout.setSpacing(0)
        layout.setStretch(0, 1)
        for heading, canvas in zip(self._titles, (self.twin, self.canvas), strict=True):
            heading.setFixedHeight(22)
            canvas.viewed.connect(partial(self._link, canvas))
        self._showing: int | None = None
        self.viewer.pictured.connect(self._take_picture)
        lens.changed.connect(self._draw)
        for signal in (self.session.moved, self.session.classes_changed):
            signal.connect(lambda: self.tool.reset())
        self.session.changed.connect(lambda _: self.canvas.update())
        self.session.suggestions_changed.connect(self.canvas.update)
        self.opacity.valueChanged.connect(self._draw)
        self._pointer: QPointF | None = None
        self.canvas.hovered.connect(self._point)
        self.session.moved.connect(lambda: self._point(None))
        lens.changed.connect(lambda: self._pointer is None or self._point(self._pointer))

    def use(self, name: str) -> None:
        self.tool.reset()
        self.canvas.tool = self.tool = self.tools[name]
        self.lens.changed.emit()

    def resize_brush(self, factor: float) -> None:
        Brush.size = min(max(Brush.size * factor, 1), 400)
        self.canvas.update()

    def show_overlay(self, shown: bool) -> None:
        self.canvas.overlay_shown = self.twin.overlay_shown = shown
        self.lens.changed.emit()

    def _take_picture(self) -> None:
        for canvas in (self.twin, self.canvas):
            canvas.show_picture(self.viewer.pyramid, self._showing != self.session.current)
        self._showing = self.session.current

    def _link(self, leader: Canvas) -> None:
        if self.lens.pinned:
            (self.twin if leader is self.canvas else self.canvas).look(leader.zoom, leader.origin)

    def _draw(self) -> None:
        lens, project = self.lens, self.session.project
        self.canvas.layers = [layer for layer in (lens.layer(), self._highlights(), self.tool.preview) if layer]
        self.canvas.message = self._problem() or (
            "No pictures here. Add some to the folder and press F5." if not self.session.rows else ""
        )
        self.canvas.opacity = self.twin.opacity = self.opacity.value() / 100
        self.stages.button(list(STAGES).index(lens.stage)).setChecked(True)
        self._step.setText(self._step_text())
        for widget in (self._pinned, self._titles[1]):
            widget.setVisible(bool(lens.pinned))
        if lens.pinned:
            self.twin.layers = [Layer(lens.pinned[0].winners, class_palette(project.classes))]
            before, now = lens.pinned[1].as_dict(), project.settings.as_dict()
            for title, name, frame, values in zip(
                self._titles, ("Pinned", "Current"), (lens.pinned[0], lens.frame), (before, now), strict=True
            ):
                title.setText(
                    "  ".join(
                        [
                            "",
                            name,
                            self._score(frame),
                            *(f"{key} = {values[key]}" for key in now if before[key] != now[key]),
                        ]
                    )
                )
            self.twin.update()
        self.canvas.update()

    def _highlights(self) -> Layer | None:
        """In the debugger: the patches that changed label at this step, and the one under inspection."""
        lens, trace = self.lens, self.viewer.trace
        if not (self.debugging and trace) or lens.index is None:
            return None
        kinds, palette = np.zeros(256, np.uint8), np.zeros((256, 4), np.uint8)
        kinds[np.flatnonzero(trace.changed_patches(lens.index) & (not lens.is_final))] = 1
        if lens.patch is not None:
            kinds[lens.patch] = 2
        palette[1:3] = _TURNED, _INSPECTED
        return Layer(cv2.LUT(trace.patches, kinds), palette, True, 0.45) if kinds.any() else None

    def _score(self, frame: Frame | None) -> str:
        if frame is None or self.lens.truth is None:
            return ""
        truth = resampled(self.lens.truth, frame.winners.shape)
        return (
            f"{np.count_nonzero(truth == frame.winners) / max(int(np.count_nonzero(truth != UNLABELLED)), 1):.1%} right"
        )

    def _problem(self) -> str:
        current = self.session.current
        return (
            f"{self.session.project.name(current)}: {self.viewer.problem}"
            if self.viewer.problem and current is not None
            else ""
        )

    def _step_text(self) -> str:
        frame, trace = self.lens.frame, self.viewer.trace
        if not frame:
            return "Looking at the picture…" if self.viewer.engine.busy and self.session.work.tags else ""
        parts = [frame.title] if not self.lens.is_final or self.viewer.engine.busy else []
        parts += ["Provisional, while the collection is learned"] if self.viewer.provisional else []
        if (belief := frame.step.context) is not None and len(belief) > 1 and trace and trace.model.contexts:
            ranked = [index for index in np.argsort(-belief)[:2] if belief[index] > 0.05]
            parts += [
                "Context: " + ", ".join(f"{trace.model.contexts.names[index]} {belief[index]:.0%}" for index in ranked)
            ]
        return "   ".join(parts)

    def _point(self, point: QPointF | None) -> None:
        self._pointer = point
        pixel, overlay = point and self.tool.pixel(point), self.viewer.overlay
        if not pixel:
            if point is None:
                self.canvas.update()
            return self.pointed.emit("")
        mask = overlay.mask if overlay and self.lens.is_final else self.lens.frame.winners if self.lens.frame else None
        assert self.canvas.pyramid
        height, width = self.canvas.pyramid.shape
        found = (
            None if mask is None else int(mask[pixel[1] * mask.shape[0] // height, pixel[0] * mask.shape[1] // width])
        )
        name = (
            "unlabelled" if found == UNLABELLED else self.session.project.names.get(-1 if found is None else found, "")
        )
        return self.pointed.emit(f"{name}   {pixel[0]}, {pixel[1]}")
