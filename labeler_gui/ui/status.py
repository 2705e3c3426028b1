"""The status bar."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QStatusBar

from ..engine.networks.status import download_note
from ..jobs.progress import Progress
from .easel import Easel
from .learner import Learner
from .tasks import Tasks
from .theme import BAD
from .widgets import caption, clipped, having

_GALLERY = "Shift or Ctrl selects several. Double-click opens one."


class Status(QStatusBar):
    def __init__(self, easel: Easel, learner: Learner, tasks: Tasks) -> None:
        super().__init__()
        having(self, sizeGripEnabled=False)
        self._easel, self.session, self._progress = easel, easel.session, ""
        self.hint = clipped(caption(dim=True))
        self.pointer = caption()
        self.background = caption(dim=True)
        self.place = caption()
        self.saved = caption()
        self.addWidget(self.hint, 1)
        for widget in (self.pointer, self.background, tasks, self.place, self.saved):
            widget.setContentsMargins(6, 0, 6, 0)
            self.addPermanentWidget(widget)
        easel.pointed.connect(self.pointer.setText)
        learner.progressed.connect(self._take_progress)
        for signal in (easel.lens.changed, self.session.changed, self.session.saved, self.session.listed):
            signal.connect(self._draw)
        timer = QTimer(self, interval=300)
        timer.timeout.connect(lambda: self.background.setText(download_note() or self._progress))
        timer.start()

    def _take_progress(self, progress: Progress | None) -> None:
        self._progress = f"{progress.stage} {progress.done / max(progress.total, 1):.0%}" if progress else ""

    def _draw(self, *_: object) -> None:
        session, viewer, writer = self.session, self._easel.viewer, self.session.project.writer
        row, frames = session.row(), viewer.frames
        notes = [
            (f"This file has {frames} frames, and the first is shown." if frames > 1 else ""),
            self._easel.tool.hint if self._easel.isVisibleTo(self.window()) else _GALLERY,
        ]
        self.hint.setText(" ".join(notes).strip())
        self.place.setText(f"{'–' if row is None else f'{row + 1:,}'} of {len(session.rows):,}")
        if writer:
            self.saved.setText("Not saved" if writer.error else "Saved" if writer.saved else "Saving…")
            if (style := (f"color: {BAD}" if writer.error else "")) != self.saved.styleSheet():
                self.saved.setStyleSheet(style)
