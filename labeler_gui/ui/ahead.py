"""Work out which picture is to be reviewed next, and decode it and the neighbours before they are asked for."""

from contextlib import suppress

from ..errors import LabelerError
from ..jobs.browsing import review_queue
from .lane import Lane, Work
from .loading import Loader
from .session import Session


class LookAhead:
    def __init__(self, session: Session, loader: Loader, gives_way_to: Lane) -> None:
        self._session = session
        self._loader = loader
        self._lane = session.lane("ahead", gives_way_to)
        self._current = 0
        self._queue: list[int] = []
        session.moved.connect(self._forget)

    def start(self, current: int) -> None:
        self._current = current
        rows, row = self._session.rows, self._session.row()
        around = [] if row is None else rows[row + 1 : row + 2] + rows[max(row - 1, 0) : row]
        self._lane.start(self._look(around), self._take)

    def next_to_review(self) -> int | None:
        """The one that is decoded already, if it is still to be done."""
        works = [self._session.project.work(picture) for picture in self._queue]
        queue = self._queue if any(not (work.approved or work.excluded) for work in works) else self._ranked()
        return next(iter(queue), None)

    def _ranked(self) -> list[int]:
        session = self._session
        return review_queue(session.project, session.rows, session.summaries, self._current)

    def _look(self, around: list[int]) -> Work:
        queue = [picture for picture in self._ranked()[:2] if picture != self._current][:1]
        yield queue
        for picture in dict.fromkeys([*around[:1], *queue, *around[1:]]):
            with suppress(LabelerError):  # it is named when it is opened
                yield from (None for _ in self._loader.load(picture))

    def _take(self, queue: list[int]) -> None:
        self._queue = queue

    def _forget(self) -> None:
        self._lane.cancel()
        self._queue = []
