"""Which stage, step and map of the current picture is shown."""

import numpy as np
from PySide6.QtCore import QObject, QTimer, Signal

from ..engine.settings import Settings
from ..jobs.trace import Frame, difference
from ..jobs.views import Layer, class_palette
from .lane import once
from .viewer import Viewer

STAGES = {
    "picture": "Picture",
    "patches": "Over-segmentation",
    "first": "First memberships",
    "fuzzy": "Fuzzy propagation",
    "regions": "Regions",
    "mask": "Refined",
}
MAPS = {
    "labels": "Winning label",
    "heat": "Chosen class's membership",
    "uncertainty": "Uncertainty",
    "change": "Change from the step before",
    "errors": "Errors against the true mask",
    "difference": "Difference from the pinned result",
}
_PACE = 450  # milliseconds a step


class Lens(QObject):
    changed = Signal()

    def __init__(self, viewer: Viewer) -> None:
        super().__init__()
        self.viewer, self.session = viewer, viewer.session
        self.stage, self.map = "mask", "labels"
        self.patch: int | None = None  # under inspection
        self.pinned: tuple[Frame, Settings] | None = None
        self._index: int | None = None  # or else the stage's last step
        self._truth: np.ndarray | None = None
        self._truth_lane = self.session.lane("truth")
        self._player = QTimer(self, interval=_PACE)
        self._player.timeout.connect(self._play_on)
        for signal in (
            viewer.pictured,
            viewer.masked,
            viewer.traced,
            self.session.classes_changed,
            self.session.class_chosen,
        ):
            signal.connect(self.changed)
        self.session.moved.connect(self._forget)

    @property
    def playing(self) -> bool:
        return self._player.isActive()

    @property
    def frames(self) -> tuple[Frame, ...]:
        return self.viewer.trace.frames if self.viewer.trace else ()

    @property
    def index(self) -> int | None:
        if not (self.viewer.trace and self.frames):
            return None
        if self._index is not None:
            return min(self._index, len(self.frames) - 1)
        if self.stage in ("picture", "patches"):
            return 0
        return len(self.frames) - 1 if self.stage == "mask" else self.viewer.trace.last_of(self.stage) or 0

    @property
    def frame(self) -> Frame | None:
        return None if self.index is None else self.frames[self.index]

    @property
    def truth(self) -> np.ndarray | None:
        if self._truth is None and self.session.work.approved and self.viewer.overlay:
            return self.viewer.overlay.mask
        return self._truth

    @property
    def is_final(self) -> bool:
        return self.stage == "mask" and self._index is None

    def show_stage(self, stage: str) -> None:
        self._player.stop()
        self.stage, self._index = stage, None
        self.changed.emit()

    def show_map(self, name: str) -> None:
        self.map = name
        if self.stage in ("picture", "patches"):
            self.stage = "mask"
        self.changed.emit()

    def seek(self, index: int) -> None:
        self._player.stop()
        self._go(index)

    def step(self, by: int) -> None:
        self.seek((self.index or 0) + by)

    def play(self) -> None:
        if self.playing:
            self._player.stop()
        elif self.frames:
            self._player.start()
        self._go(0 if self.playing and self.index == len(self.frames) - 1 else self.index or 0)

    def inspect(self, patch: int | None) -> None:
        self.patch = patch
        self.changed.emit()

    def pin(self, pinned: bool) -> None:
        self.pinned = (
            (self.frames[-1], self.viewer.trace.settings) if pinned and self.viewer.trace and self.frames else None
        )
        self.changed.emit()

    def leave_debugger(self) -> None:
        self.patch, self.pinned, self.map = None, None, "labels"
        self.show_stage("mask")

    def load_truth(self) -> None:
        self._truth, truth = None, self.session.truth
        self._truth_lane.cancel()
        if truth and self.session.current in truth.found:
            self._truth_lane.start(once(truth.mask, self.session.current), on_return=self._take_truth)

    def layer(self) -> Layer | None:
        viewer = self.viewer
        trace = self.viewer.trace
        index = self.index
        classes = self.session.project.classes
        if self.stage in ("picture", "patches"):
            return trace.segmentation() if trace and self.stage == "patches" else None
        mask = viewer.sketch if viewer.sketch is not None else viewer.overlay.mask if viewer.overlay else None
        if mask is not None and (index is None or (self.is_final and self.map == "labels")):
            return Layer(mask, class_palette(classes))
        if trace is None or index is None:
            return None
        match self.map:
            case "heat":
                return trace.heat(index, self.session.label)
            case "uncertainty":
                # The CRF is sure of nearly every pixel, so the finished mask shows the doubts that went into it.
                return trace.uncertainty((self.is_final and trace.last_of("pixels")) or index)
            case "change":
                return trace.change(index)
            case "errors":
                return None if self.truth is None else trace.errors(index, self.truth)
            case "difference":
                return self.pinned and difference(self.frames[index].winners, self.pinned[0].winners)
        return trace.labels(index, classes)

    def _go(self, index: int) -> None:
        if self.frames:
            self._index = min(max(index, 0), len(self.frames) - 1)
            stage = self.frames[self._index].step.stage
            self.stage = stage if stage in STAGES else "mask"
        self.changed.emit()

    def _play_on(self) -> None:
        if self.index is None or self.index >= len(self.frames) - 1:
            self.show_stage("mask")
        else:
            self._go(self.index + 1)

    def _take_truth(self, truth: np.ndarray) -> None:
        self._truth = truth
        self.changed.emit()

    def _forget(self) -> None:
        if self.playing:
            self.show_stage("mask")
        self._index = self.patch = self.pinned = None
        self.load_truth()
