"""The picture on screen: it is loaded, run through the engine, and kept in step with the project."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QObject, Signal

from ..errors import LabelerError
from ..jobs.learning import Learned
from ..jobs.live import Finished, Sketch
from ..jobs.results import Result
from ..jobs.trace import Trace
from ..names import UNLABELLED
from ..project import edits
from ..project.records import Stamp, Work
from .ahead import LookAhead
from .lane import Work as LaneWork
from .lane import once
from .loading import Loaded, Loader, Overlay, Pyramid
from .session import Session


class _Tags(NamedTuple):
    """What a picture may be labelled with. When it changes, the mask on screen no longer holds."""

    tags: tuple[int, ...]
    background: int | None
    aliases: bytes


class _Question(NamedTuple):
    allowed: _Tags
    rest: tuple[object, ...]  # all else that the engine's answer depends on


class _Drawn(NamedTuple):
    """What the overlay was made from."""

    mask: str
    stamps: tuple[Stamp, ...]
    aliases: bytes


class Viewer(QObject):
    """The model that a picture was opened with stays with it, so that nothing shifts under the person's hand."""

    pictured = Signal()
    masked = Signal()
    traced = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session, self.project, self._loader = session, session.project, Loader(session.project)
        self._loading = session.lane("loading")
        self._masking = session.lane("masking")
        self.engine = session.lane("engine")
        self.lanes = self._loading, self._masking, self.engine
        self.ahead = LookAhead(session, self._loader, self._loading)
        self.pyramid: Pyramid | None = None
        self.overlay: Overlay | None = None
        self.sketch: np.ndarray | None = None
        self.trace: Trace | None = None
        self.problem = ""
        self.held = False  # a tool is at work on the mask
        self._loaded: Loaded | None = None
        self._learned: Learned | None = None
        self._asked: _Question | None = None
        self._drawn: _Drawn | None = None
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
        for lane in self.lanes:
            lane.cancel()
        self._loaded = self.overlay = self.sketch = self.trace = self._when_ready = self._asked = self._drawn = None
        self.problem = ""
        self.held = False
        self._learned = self.session.learned
        self._source = self._file()
        if (key := self.session.current) is None:
            self._take_picture((None, None))
        else:
            self._loading.start(self._load(key), self._take_picture, on_error=self._unreadable)

    def seen(self) -> edits.Seen | None:
        """None until the picture is there."""
        if not (self._loaded and self.pyramid):
            return None
        if not (self.overlay and self.overlay.packed):
            return edits.Seen(self.pyramid.shape)
        found = (
            np.flatnonzero(np.bincount(self.overlay.under[::4, ::4].ravel())).tolist()
            if not self.session.work.tags
            else ()
        )
        return edits.Seen(self.pyramid.shape, self.overlay.packed, tuple(found))

    def paintable(self) -> Overlay:
        """Before there is a mask, tools paint on a value that no class has, and which so has no colour."""
        assert self.pyramid
        if not self.overlay:
            under = np.full(self.pyramid.shape, min(max(self.project.classes, default=0) + 1, UNLABELLED), np.uint8)
            self.overlay = Overlay(under, under.copy(), b"")
            self.masked.emit()
        return self.overlay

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
        self.held, self._drawn = False, None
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
        new = _Question(_Tags(work.tags, project.background, project.aliases()), (*others, work.strokes and work.base))
        lost_mask = not work.mask and self._drawn and self._drawn.mask
        if new != old or lost_mask or (work.edited and not (work.mask or self.engine.busy or self.problem)):
            if old and old.allowed != new.allowed and not (work.base or work.mask):
                self.overlay, self.trace, self._learned = None, None, self.session.learned
                self.masked.emit()
            self._asked, self.problem = new, ""
            self.engine.start(
                self._run(loaded, work, self._learned, self.overlay), self._take_event, self._ready, self._fail
            )

    def _redraw(self, loaded: Loaded) -> None:
        work, old, shape = self.session.work, self.overlay, loaded.pyramid.shape
        drawn, self._drawn = self._drawn, _Drawn(work.mask, work.stamps, self.project.aliases())
        if drawn != self._drawn and (work.mask or old):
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
        overlay, work = None, None
        for part in self._loader.load(key, quick=True):
            if work != (work := self.project.work(key)):
                overlay = self._loader.overlay(key, (part if isinstance(part, Pyramid) else part.pyramid).shape)
            yield part, overlay

    def _run(self, loaded: Loaded, work: Work, learned: Learned | None, before: Overlay | None) -> LaneWork:
        project = self.project
        clicked = bool(work.strokes and work.base and not work.mask)
        shown = before.under if before and clicked else None
        for event in loaded.live.run(work, learned, project.settings, clicked, shown):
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
            self._loaded, work = part, self.session.work
            self._drawn = _Drawn(work.mask, work.stamps, self.project.aliases())
            self.sync()
            self.ahead.start(part.live.key)
            self.traced.emit()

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
            self.session.show(key, event)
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

    def _unreadable(self, error: LabelerError) -> None:
        self._take_picture((None, None))
        self._fail(error)

    def _fail(self, error: LabelerError) -> None:
        self.problem, self.sketch, self._when_ready = str(error), None, None
        if self.session.current is not None:
            self.session.failures[self.session.current] = self.problem
            if self.pyramid:  # or else the canvas says it
                self.session.failed.emit(type(error)(f"{self.project.name(self.session.current)}: {error}"))
        self.traced.emit()
