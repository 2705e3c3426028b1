"""The long job that a person has asked for, with its progress, time left and a way to cancel."""

import time
from collections.abc import Callable, Generator
from contextlib import closing
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QProgressBar, QWidget

from ..errors import LabelerError
from ..jobs.labelling import Labeller
from ..jobs.progress import Job, Progress
from .lane import Lane
from .session import Session
from .widgets import button, caption, having, row


def throttled[T](job: Job[T]) -> Generator[Progress | None, None, T]:
    """It stops as often as the job, but reports ten times a second."""
    due = 0.0
    with closing(job):
        while True:
            try:
                progress = next(job)
            except StopIteration as end:
                result: T = end.value
                return result
            is_due = time.monotonic() >= due
            due = time.monotonic() + 0.1 if is_due else due
            yield progress if is_due else None


class Tasks(QWidget):
    running = Signal(bool)

    def __init__(self, session: Session, *gives_way_to: Lane) -> None:
        super().__init__()
        having(self, visible=False)
        self.session, self.lane = session, session.lane("task", *gives_way_to)
        self.text = caption()
        self._bar = having(QProgressBar(), textVisible=False, maximum=1000)
        self.cancel_button = button("Cancel", self.cancel)
        self._bar.setFixedSize(140, 10)
        self._stage, self._since, self._from = "", 0.0, 0.0
        self._labeller: Labeller | None = None
        self.setLayout(row(self.text, self._bar, self.cancel_button))

    def labeller(self) -> Labeller:
        """For the next task. It starts from the window's model, and the window takes what it learns."""
        labeller = Labeller(self.session.project)
        labeller.learned, labeller.listener = self.session.learned, self.session.receive
        if not self.lane.busy:  # or else the task will be refused
            self._labeller = labeller
        return labeller

    def start[T](self, title: str, job: Job[T], done: Callable[[T], object] = lambda result: None) -> None:
        if self.lane.busy:
            return self.session.told.emit("Another job is still running. Wait for it, or cancel it below.", False)

        def finish(result: Any) -> None:
            self._end()
            done(result)

        self._stage = ""
        self._show(Progress(title, 0, 1))
        self.show()
        self.running.emit(True)
        return self.lane.start(throttled(job), self._show, finish, self._fail)

    def cancel(self) -> None:
        self.lane.cancel()
        self._end()

    def _show(self, progress: Progress) -> None:
        share, now = progress.done / max(progress.total, 1), time.monotonic()
        if progress.stage != self._stage:
            self._stage, self._since, self._from = progress.stage, now, share
        text = progress.stage + (f" {progress.done:,.0f} of {progress.total:,.0f}" if progress.total > 1 else "")
        if now - self._since > 1 and share > self._from:
            left = (now - self._since) * (1 - share) / (share - self._from)
            text += f", {left:.0f} s left" if left < 90 else f", {left / 60:.0f} min left"
        self.text.setText(text)
        self._bar.setValue(int(1000 * share))

    def _end(self) -> None:
        if self._labeller:
            self.session.failures.update(self._labeller.failures)
            self.session.adopt(self._labeller.learned)
        self._labeller = None
        self.hide()
        self.running.emit(False)

    def _fail(self, error: LabelerError) -> None:
        self._end()
        self.session.failed.emit(error)
