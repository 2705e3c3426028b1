"""What the parts of the window share: the project, the list, the current picture and the chosen class."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from PySide6.QtCore import QObject, QTimer, Signal

from ..errors import LabelerError
from ..jobs.browsing import Query
from ..jobs.evaluation import Truth
from ..jobs.findings import MissingTag
from ..jobs.learning import Learned
from ..jobs.results import Result, Summary
from ..names import UNLABELLED
from ..project.database import Key
from ..project.project import Project
from ..project.records import NO_WORK, Work
from .lane import Lane, Post, once


class Session(QObject):
    """Its signals are only ever sent on the window's thread."""

    changed = Signal(object)  # the keys of the project's records that changed
    classes_changed = Signal()
    searched = Signal()
    listed = Signal()
    moved = Signal()
    selected = Signal()
    class_chosen = Signal()
    summarised = Signal(object)  # pictures
    suggestions_changed = Signal()  # for the current picture
    relearned = Signal()
    saved = Signal()
    rehomed = Signal()
    told = Signal(str, bool)  # a message, and whether it is an error
    failed = Signal(object)  # a `LabelerError` that ended some work

    def __init__(self, project: Project) -> None:
        super().__init__()
        self.project, self.post, self.query = project, Post(), Query()
        self.rows = [
            picture for picture in project.order if not project.files[picture].missing or picture in project.works
        ]
        self.current: int | None = None
        self.previous: int | None = None
        self.selection: list[int] = []
        self.label = UNLABELLED
        self.summaries: dict[int, Summary] = {}
        self._shown: Summary | None = None
        self.failures: dict[int, str] = {}
        self.learned: Learned | None = None
        self.truth: Truth | None = None
        self.lanes: list[Lane] = []
        self._listing, self._fresh = self.lane("listing"), list[int]()
        self._receiving = threading.Lock()
        self.relist = self.debounced(200, self._list)
        project.listener = self._heard
        if project.writer:
            project.writer.listener = lambda: self.post(self.saved.emit)

    @property
    def work(self) -> Work:
        return NO_WORK if self.current is None else self.project.work(self.current)

    @property
    def targets(self) -> list[int]:
        """The pictures that an action is for."""
        return self.selection if len(self.selection) > 1 else [] if self.current is None else [self.current]

    def lane(self, name: str, *gives_way_to: Lane) -> Lane:
        self.lanes.append(Lane(name, self.post, gives_way_to))
        return self.lanes[-1]

    def debounced(self, milliseconds: int, function: Callable[[], object]) -> Callable[..., None]:
        """Calls that come close together become one."""
        timer = QTimer(self, singleShot=True, interval=milliseconds)
        timer.timeout.connect(lambda: self.post.open and function())
        return lambda *_: None if timer.isActive() else timer.start()

    def stop(self) -> None:
        self.post.open = False
        for lane in self.lanes:
            lane.cancel()

    def go(self, picture: int | None, keep_selection: bool = False) -> None:
        if picture != self.current:
            if not keep_selection:
                self.select([])
            self.previous, self.current, self._shown = self.current, picture, None
            self.moved.emit()

    def step(self, by: int) -> None:
        if self.rows:
            row = self.row() if self.current is not None else None
            self.go(self.rows[0 if row is None else min(max(row + by, 0), len(self.rows) - 1)])

    def row(self) -> int | None:
        try:
            return self.rows.index(self.current)  # type: ignore[arg-type]
        except ValueError:
            return None

    def select(self, pictures: list[int]) -> None:
        if pictures != self.selection:
            self.selection = pictures
            self.selected.emit()

    def choose(self, label: int) -> None:
        self.label = label
        self.class_chosen.emit()

    def search(self, **values: Any) -> None:
        self.query = replace(self.query, **values)
        self.searched.emit()
        self._list()

    def summary(self, picture: int | None) -> Summary | None:
        """A suggestion on screen keeps its own, whatever a newer model makes of the picture in the background."""
        if picture == self.current and self._shown and not self.work.edited:
            return self._shown
        return None if picture is None else self.summaries.get(picture)

    def suggested(self) -> tuple[int, ...]:
        """Tags to offer for the current picture."""
        summary, work = self.summary(self.current), self.work
        if not summary or work.approved or (work.tags and not summary.tags):
            return ()
        known = self.project.names.keys() - {self.project.background, *work.tags}
        return tuple(
            label for label in summary.suggested() if label in known and not MissingTag.dismissed_in(work, label)
        )

    def tag_name(self, picture: int, tag: int) -> str:
        """It says if the tag got no pixels."""
        summary = self.summary(picture)
        unplaced = summary and summary.tags == self.project.work(picture).tags and tag in summary.unplaced
        return self.project.classes[tag].name + (" (no pixels)" if unplaced else "")

    def numbered(self) -> list[int]:
        """The classes that the digits pick, from 0: background, this picture's own, and then the others."""
        background = UNLABELLED if self.project.background is None else self.project.background
        return list(dict.fromkeys([background, *self.work.tags, *self.suggested(), *self.project.names]))[:10]

    def receive(self, picture: int, result: Result) -> None:
        """Any thread may hand in a result."""
        self.failures.pop(picture, None)
        if self.summaries.get(picture) == result.summary:
            return
        self.summaries[picture] = result.summary
        with self._receiving:
            self._fresh.append(picture)
            if len(self._fresh) == 1:
                self.post(self._announce)

    def show(self, picture: int, result: Result) -> None:
        """Hand in the result that is on screen."""
        self._shown = result.summary
        self.receive(picture, result)
        self.suggestions_changed.emit()

    def adopt(self, learned: Learned | None) -> None:
        if learned and learned is not self.learned:
            self.learned = learned
            self.relearned.emit()

    @contextmanager
    def trying(self) -> Iterator[None]:
        """What a person can put right is told to them."""
        try:
            yield
        except LabelerError as error:
            self.told.emit(str(error), True)

    def _announce(self) -> None:
        with self._receiving:
            fresh, self._fresh = self._fresh, []
        self.summarised.emit(fresh)
        if self.current in fresh:
            self.suggestions_changed.emit()

    def _heard(self, keys: set[Key]) -> None:
        keys = {key for key in keys if key[0] != "file" or key[1] == self.current} or {("file", None)}
        if threading.current_thread() is threading.main_thread():
            self._tell(keys)
        else:
            self.post(self._tell, keys)

    def _tell(self, keys: set[Key]) -> None:
        if any(kind == "class" for kind, _ in keys):
            if self.label not in self.project.names:
                self.label = UNLABELLED
            self.classes_changed.emit()
        self.changed.emit(keys)
        if self.query != Query():
            self.relist()

    def _list(self) -> None:
        self._listing.start(once(self.query.run, self.project, self.summaries), on_return=self._take_rows)

    def _take_rows(self, rows: list[int]) -> None:
        if rows != self.rows:
            self.rows = rows
            self.select([])
            self.listed.emit()
        if self.current is None:
            self.step(0)
