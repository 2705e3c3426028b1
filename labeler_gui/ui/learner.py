"""Keep the model and the suggestions up to date in the background. It gives way to the picture on screen."""

import time
from contextlib import closing

from PySide6.QtCore import QObject, Signal

from ..errors import LabelerError
from ..jobs.labelling import Labeller
from ..jobs.learning import latest
from ..jobs.progress import Job, Progress
from ..jobs.results import Result
from .lane import Lane
from .session import Session
from .tasks import throttled

_MOST_TAGGED, _MOST_UNTAGGED = 2000, 20  # the pictures after the current one that are labelled unasked
_LEAST_SECONDS = 1.5


class Learner(QObject):
    progressed = Signal(object)  # a `Progress`, or None at rest

    def __init__(self, session: Session, *gives_way_to: Lane) -> None:
        super().__init__()
        self.session, self.lane = session, session.lane("learner", *gives_way_to)
        self._settings = session.project.settings
        self._behind = False
        self._recalled = False
        self.paused = False
        self.wake = session.debounced(500, self._wake)
        session.changed.connect(self.wake)
        session.moved.connect(self.wake)
        self._wake()

    def pause(self, paused: bool) -> None:
        self.paused = paused
        self.lane.cancel()
        self.progressed.emit(None)
        self.wake()

    def _wake(self) -> None:
        """Learning is not begun again for each edit, or a busy annotator would never let it finish."""
        if self.lane.busy and self._settings == self.session.project.settings:
            self._behind = True
        elif not self.paused:
            self._settings, self._behind = self.session.project.settings, False
            self.lane.start(throttled(self._study()), self.progressed.emit, self._rest, self._fail)

    def _study(self) -> Job[None]:
        session, project = self.session, self.session.project
        labeller, started = Labeller(project), time.monotonic()
        labeller.failures, labeller.learned = session.failures, session.learned
        if not self._recalled:
            labeller.learned = labeller.learned or latest(project)
            session.post(session.adopt, labeller.learned)
            yield from self._recall()
        learned = yield from labeller.learn()
        session.post(session.adopt, learned)
        until = time.monotonic() + max(_LEAST_SECONDS, time.monotonic() - started)
        with closing(
            labeller.label(self._nearby(bool(learned.model.classifier)), session.receive, relearn=False)
        ) as labelling:
            for progress in labelling:
                yield progress
                if self._behind and time.monotonic() > until:
                    break

    def _recall(self) -> Job[None]:
        project = self.session.project
        for done, picture in enumerate(project.order if (project.cache.folder / "results").is_dir() else ()):
            if (result := Result.load(project, picture)) and result.suits(project, picture):
                self.session.receive(picture, result)
            if done % 100 == 0:
                yield Progress("Reading results", done, len(project.order))
        self._recalled = True

    def _nearby(self, with_untagged: bool) -> list[int]:
        """From the current picture on, those that have no result first."""
        session, project = self.session, self.session.project
        at = session.row() or 0
        ring = [
            p
            for p in session.rows[at:] + session.rows[:at]
            if not (project.work(p).excluded or project.files[p].missing)
        ]
        tagged = [picture for picture in ring if project.work(picture).state != "untagged"][:_MOST_TAGGED]
        untagged = [picture for picture in ring if project.work(picture).state == "untagged"][
            : _MOST_UNTAGGED * with_untagged
        ]
        return sorted(
            [*untagged[:3], *tagged, *untagged[3:]],
            key=lambda picture: (project.work(picture).approved, picture in session.summaries),
        )

    def _rest(self, _: None) -> None:
        self.progressed.emit(None)
        if self._behind:
            self._wake()

    def _fail(self, error: LabelerError) -> None:
        self.progressed.emit(None)
        self.session.failed.emit(error)
