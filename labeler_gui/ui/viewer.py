"""The picture on screen: it is loaded, run through the engine, and kept in step with the project."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QObject, Signal

from ..errors import LabelerError
from ..jobs.browsing import review_queue
from ..jobs.learning import Learned
from ..jobs.live import Finished, Sketch
from ..jobs.results import Result
from ..jobs.trace import Trace
from ..names import UNLABELLED
from ..project import edits
from ..project.records import Work
from .lane import Work as LaneWork
from .lane import once
from .loading import Loaded, Loader, Overlay, Pyramid
from .session import Session


class _Question(NamedTuple):
    tags: tuple[int, ...]
    background: int | None
    aliases: bytes
    others: tuple[object, ...]


class Viewer(QObject):
    """The model that a picture was opened with stays with it, so that nothing shifts under the person's hand."""

    pictured = Signal()
    masked = Signal()
    traced = Signal()
    failed = Signal(str)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session, self.project, self._loader = session, session.project, Loader(session.project)
        self._loading, self._masking, self.engine = (
            session.lane("loading"),
            session.lane("masking"),
            session.lane("engine"),
        )
        self.lanes = self._loading, self._masking, self.engine
        self._ahead = session.lane("ahead", self._loading)
        self.pyramid: Pyramid | None = None
        self.overlay: Overlay | None = None
        self.sketch: np.ndarray | None = None
        self.trace: Trace | None = None
        self.problem = ""
        self.held = False  # a tool is at work on the mask
        self.next_up: int | None = None  # the picture to review after this one
        self._loaded: Loaded | None = None
        self._learned: Learned | None = None
        self._asked: _Question | None = None
        self._shown: tuple[object, ...] = ()
        self._source: object = None
        self._when_ready: Callable[[], None] | None = None
        session.moved.connect(self.open)
        session.classes_changed.connect(self._drop_lost_classes)
        session.changed.connect(self.sync)
        session.relearned.connect(self._offer_model)

    @property
    def frames(self) -> int:
        """How many the file holds."""
        return self._loaded.live.picture.decoded.frames if self._loaded else 1

    @property
    def provisional(self) -> bool:
        """Whether the picture stands alone, or waits for a change to be learned. It then takes the next model."""
        return not self._learned or self._learned.is_behind(self.project) or not self._learned.model.classifier

    def open(self) -> None:
        for lane in (self._loading, self._masking, self.engine, self._ahead):
            lane.cancel()
        self._loaded = self.overlay = self.sketch = self.trace = self._when_ready = self.next_up = None
        self._asked, self._shown = None, ()
        self.problem, self.held, self._learned, self._source = "", False, self.session.learned, self._file()
        if (key := self.session.current) is None:
            self._take_picture((None, None))
        else:
            self._loading.start(self._load(key), self._take_picture, on_error=self._unreadable)

    def seen(self) -> edits.Seen | None:
        """None until the picture is there."""
        if not (self._loaded and self.pyramid):
            return None
        if not self.overlay:
            return edits.Seen(self.pyramid.shape)
        found = (
            np.flatnonzero(np.bincount(self.overlay.under[::4, ::4].ravel())).tolist()
            if not self.session.work.tags
            else ()
        )
        return edits.Seen(self.pyramid.shape, self.overlay.packed, tuple(found))

    def when_ready(self, action: Callable[[], None]) -> None:
        """Do something once the mask on screen is the answer to all that the person has said."""
        if self._loading.busy or (
            self.engine.busy and (not self.overlay or (self.session.work.edited and not self.session.work.mask))
        ):
            self._when_ready = action
        else:
            action()

    def rerun(self) -> None:
        self._learned, self._asked = self.session.learned, None
        if self.session.current is not None and self.session.work.edited and not self.session.work.firm:
            edits.rerun(self.project, self.session.current)
        self.sync()

    def release(self) -> None:
        self.held, self._shown = False, ()
        self.sync()

    def sync(self, *_: object) -> None:
        if self._source != self._file():
            self.open()
        elif self._loaded:
            self._ask(self._loaded)
            self._redraw(self._loaded)

    def _ask(self, loaded: Loaded) -> None:
        """Run the engine, if anything that it depends on has changed."""
        project, work, old = self.project, self.session.work, self._asked
        others = project.settings, project.names, project.options.get("profiles"), work.context, work.strokes
        new = _Question(work.tags, project.background, project.aliases(), (*others, work.strokes and work.base))
        lost_mask = not work.mask and bool(self._shown and self._shown[0])
        if new != old or lost_mask or (work.edited and not (work.mask or self.engine.busy or self.problem)):
            if old and old[:3] != new[:3] and not (work.base or work.mask):  # the mask on screen no longer holds
                self.overlay, self.trace, self._learned = None, None, self.session.learned
                self.masked.emit()
            self._asked, self.problem = new, ""
            self.engine.start(
                self._run(loaded, work, self._learned, self.overlay), self._take_event, self._ready, self._fail
            )

    def _redraw(self, loaded: Loaded) -> None:
        work, old, shape = self.session.work, self.overlay, loaded.pyramid.shape
        shown, self._shown = self._shown, (work.mask, work.stamps, self.project.aliases())
        if shown != self._shown and (work.mask or old):
            if old and not work.mask:
                drawing = once(Overlay.of, self.project, work, old.under, old.packed, shape)
            else:
                drawing = once(self._loader.overlay, loaded.live.key, shape)
            self._masking.start(drawing, on_return=self._take_overlay, on_error=self._fail)

    def _drop_lost_classes(self) -> None:
        """Undo can take away a class that the run on screen still has."""
        if (
            self.trace
            and self.trace.frames
            and not self.project.classes.keys() >= set(self.trace.frames[0].step.labels.tolist())
        ):
            self.trace = None

    def _file(self) -> object:
        file = None if self.session.current is None else self.project.files[self.session.current]
        return file and (replace(file, digest="", changed=False), self.project.settings.up_to("describe"))

    def _offer_model(self) -> None:
        if self.provisional and not self.held:
            self._learned, self._asked = self.session.learned, None
            self.sync()

    # On worker threads

    def _load(self, key: int) -> LaneWork:
        for part in self._loader.load(key, quick=True):
            yield (
                part,
                self._loader.overlay(key, part.shape)
                if isinstance(part, Pyramid)
                else self._loader.overlay(key, part.pyramid.shape),
            )

    def _look_ahead(self, key: int, around: list[int], rows: list[int]) -> LaneWork:
        queue = [
            picture for picture in review_queue(self.project, rows, self.session.summaries, key)[:2] if picture != key
        ][:1]
        yield queue
        for picture in dict.fromkeys([*around[:1], *queue, *around[1:]]):
            with suppress(LabelerError):  # it is named when it is opened
                yield from (None for _ in self._loader.load(picture))

    def _run(self, loaded: Loaded, work: Work, learned: Learned | None, before: Overlay | None) -> LaneWork:
        project = self.project
        locked = [label for label, entry in list(project.classes.items()) if entry.locked]
        clicked = bool(work.strokes and work.base and not work.mask)
        kept = (before.under, locked) if before and locked and clicked else None
        for event in loaded.live.run(work, learned, project.settings, clicked, kept):
            if isinstance(event, Finished):
                yield event, Overlay.of(project, work, event.mask, event.packed, loaded.pyramid.shape)
            else:
                if isinstance(event, Result) and (event.mask or work.edited):
                    event.keep(project, loaded.live.key)
                yield event

    # Back on the window's thread

    def _take_picture(self, pair: tuple[Loaded | Pyramid | None, Overlay | None]) -> None:
        part, self.overlay = pair
        self.pyramid = part.pyramid if isinstance(part, Loaded) else part
        self.pictured.emit()
        if isinstance(part, Loaded):
            self._loaded, work, session = part, self.session.work, self.session
            self._shown = work.mask, work.stamps, self.project.aliases()
            self.sync()
            row = session.row()
            around = [] if row is None else session.rows[row + 1 : row + 2] + session.rows[max(row - 1, 0) : row]
            self._ahead.start(self._look_ahead(part.live.key, around, session.rows), self._take_next)
            self.traced.emit()

    def _take_next(self, queue: list[int]) -> None:
        self.next_up = next(iter(queue), None)

    def _take_event(self, event: object) -> None:
        assert self._loaded
        key = self._loaded.live.key
        if isinstance(event, Trace):
            self.trace = event
            self.traced.emit()
        elif isinstance(event, Sketch):
            self.sketch = event.mask
            self.masked.emit()
        elif isinstance(event, Result):
            self.session.receive(key, event)
        elif isinstance(event, tuple):
            finished, overlay = event
            if not self.session.work.mask and self.session.work.stamps == finished.work.stamps:
                self._masking.cancel()
                self._take_overlay(overlay)
            edits.settle(self.project, key, finished.work, finished.packed)
            self._ready()

    def _take_overlay(self, overlay: Overlay | None) -> None:
        if not self.held:
            self.overlay, self.sketch = overlay, None
            self.masked.emit()

    def _ready(self, _: object = None) -> None:
        action, self._when_ready = self._when_ready, None
        self.traced.emit()
        if action:
            action()

    def _unreadable(self, cause: str) -> None:
        self._take_picture((None, None))
        self._fail(cause)

    def _fail(self, cause: str) -> None:
        self.problem, self.sketch, self._when_ready = cause, None, None
        if self.session.current is not None:
            self.session.failures[self.session.current] = cause
            if self.pyramid:  # or else the canvas says it
                self.failed.emit(f"{self.project.name(self.session.current)}: {cause}")
        self.traced.emit()


def blank(pyramid: Pyramid, classes: int) -> Overlay:
    """Something to paint on before there is a mask: a value that no class has, and so has no colour."""
    under = np.full(pyramid.shape, min(classes, UNLABELLED), np.uint8)
    return Overlay(under, under.copy(), b"")
