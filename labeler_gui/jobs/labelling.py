"""Bring the masks of many pictures up to date. Those that the cache has right cost nothing."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from ..engine.model import Model
from ..engine.pipeline import Inference
from ..engine.settings import Settings
from ..errors import ImageError
from ..project import edits, masks
from ..project.project import Project
from ..project.records import Work
from .learning import Course, Learned, read_digests
from .picture import Picture, cache_key
from .progress import Job, Progress, gather
from .results import Result
from .summarise import summarise
from .workers import Failures, Workers

type Receiver = Callable[[int, Result], object]
_BATCH = 2000


@dataclass(frozen=True)
class _Order:
    key: int
    work: Work
    stamp: str
    finished: np.ndarray | None  # the edited mask, where the engine has nothing to add
    base: np.ndarray | None  # the mask that the strokes correct
    locked: tuple[int, ...]


class Labeller:
    def __init__(self, project: Project, settings: Settings | None = None, workers: Workers | None = None) -> None:
        self.project = project
        self.settings = settings or project.settings
        self.workers = workers or Workers()
        self.failures: Failures = {}
        self.learned: Learned | None = None
        self.listener: Receiver = lambda picture, result: None  # hears of every result

    def learn(self) -> Job[Learned]:
        self.learned = yield from Course(self.project, self.settings).learned(self.workers, self.learned)
        return self.learned

    def label(
        self, pictures: Sequence[int], receive: Receiver = lambda picture, result: None, relearn: bool = True
    ) -> Job[None]:
        """Hand over each picture's result. The model is only learned, or even read, if some picture needs it."""
        project = self.project
        course = Course(self.project, self.settings) if relearn or not self.learned else None
        key = (yield from course.key()) if course else self.learned.key  # type: ignore[union-attr]
        common = cache_key(key, self.settings.up_to("refine"), project.names, project.options.get("profiles"))

        def stamp(picture: int, work: Work) -> str:
            said = work.tags, work.context, work.strokes, work.stamps, work.edited and work.base
            return cache_key(common, project.files[picture].digest, said)

        stale = []
        for done, picture in enumerate(pictures):
            work, result = project.work(picture), Result.load(project, picture)
            if result and result.summary.stamp == stamp(picture, work) and (work.mask if work.edited else result.mask):
                self.listener(picture, result)
                receive(picture, result)
            else:
                stale.append(picture)
            if done % 50 == 49:
                yield Progress("Checking", done, len(pictures))
        if not stale:
            return
        if course:
            self.learned = yield from course.learned(self.workers, self.learned)
        assert self.learned
        work_on, asked = partial(_label, self.learned.today(project)), dict[int, Work]()

        def order(picture: int) -> tuple[int, _Order]:
            work = asked[picture] = project.work(picture)
            finished = project.mask(work) if work.mask else None
            base = project.stored_mask(work.base) if work.base and not work.mask else None
            return picture, _Order(picture, work, stamp(picture, work), finished, base, project.locked)

        def take(pair: tuple[int, Result | None]) -> None:
            (picture, result), work = pair, asked.pop(pair[0])
            if result:
                if work.edited:
                    edits.settle(project, picture, work, result.mask)
                    result = Result(result.summary, b"")
                result.save(project, picture)
                self.failures.pop(picture, None)
                self.listener(picture, result)
                receive(picture, result)

        for first in range(0, len(stale), _BATCH):
            batch = stale[first : first + _BATCH]
            for _ in read_digests(project, batch):
                yield Progress("Labelling", first, len(stale))
            results = self.workers.map(work_on, project, self.settings, map(order, batch), self.failures)
            for progress in gather("Labelling", results, len(stale), take):
                yield Progress(progress.stage, first + progress.done, progress.total)


def approve_all(labeller: Labeller, pictures: Sequence[int], on_screen: Mapping[int, edits.Seen]) -> Job[int]:
    """Approve the masks that are on show, in one step. Only a picture that has none is labelled first.

    The canvas may show an older suggestion than the cache has, so its own mask comes with `on_screen`.
    """
    project, seen = labeller.project, dict(on_screen)

    def take(picture: int, result: Result) -> None:
        if result.mask:
            seen[picture] = edits.Seen(masks.shape(result.mask), result.mask, tuple(result.summary.pixels))

    for done, picture in enumerate(pictures):
        if not (picture in seen or project.work(picture).edited) and (result := Result.suggestion(project, picture)):
            take(picture, result)
        yield Progress("Approving", done, len(pictures))
    if lacking := [picture for picture in pictures if picture not in seen and not project.work(picture).mask]:
        yield from labeller.label(lacking, take)
    approved = [picture for picture in pictures if picture not in labeller.failures]
    with project.change("Approve"):
        for picture in approved:
            edits.approve(project, picture, seen.get(picture) or edits.Seen(project.work(picture).shape))
    return len(approved)


def final_mask(project: Project, picture: int, result: Result) -> np.ndarray:
    return masks.unpack(result.mask) if result.mask else project.mask(project.work(picture))


def check_shape(work: Work, shape: tuple[int, ...]) -> None:
    if work.edited and work.shape not in ((), shape):
        raise ImageError(
            f"it is now {shape[1]} × {shape[0]} pixels, and its mask was made at {work.shape[1]} × {work.shape[0]}. "
            "Open it in the window, check the mask and approve it"
        )


def _label(model: Model, picture: Picture, order: _Order) -> Result:
    pixels = picture.decoded.pixels
    check_shape(order.work, pixels.shape[:2])
    inference = Inference(picture.subject(order.key, order.work), picture.small, model)
    if (mask := order.finished) is None:
        outcome = inference.finish(picture.settings, order.base)
        mask = masks.keeping(outcome.mask(picture.small, pixels, order.base), order.base, order.locked)
    summary = summarise(order.stamp, mask, inference, picture.decoded.frames)
    return Result(summary, masks.pack(mask) if order.finished is None else b"")
