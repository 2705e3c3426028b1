"""Run the engine on the one picture that a person is looking at, and report each step as it comes."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..engine.arrays import within
from ..engine.learn import fit
from ..engine.model import Model
from ..engine.pipeline import Inference, patch_outlines
from ..engine.settings import Settings
from ..engine.threads import single_threaded_libraries
from ..errors import LabelerError
from ..project import masks
from ..project.project import Project
from ..project.records import Work
from .labelling import Labeller
from .learning import Learned
from .picture import Picture
from .progress import Job
from .results import Result
from .summarise import summarise
from .trace import Frame, Trace

_SKETCH_PIXELS = 60_000


@dataclass(frozen=True)
class Sketch:
    """A quick, coarse look at what a click will do."""

    mask: np.ndarray


@dataclass(frozen=True)
class Finished:
    work: Work  # as it was asked
    mask: np.ndarray
    packed: bytes


class Live:
    """It keeps each stage, so that a click or a change of settings re-runs only what follows."""

    def __init__(self, project: Project, key: int, picture: Picture) -> None:
        self.project, self.key, self.picture = project, key, picture
        self._inference: Inference | None = None
        self._made_with: object = None

    @cached_property
    def patches(self) -> np.ndarray:
        return patch_outlines(self.picture.description, self.picture.small)

    def run(
        self,
        work: Work,
        learned: Learned | None,
        settings: Settings,
        sketch: bool = False,
        shown: np.ndarray | None = None,
    ) -> Iterator[Trace | Sketch | Finished | Result]:
        """With no model that suits the settings, the picture stands alone.

        `shown` is the mask that was just clicked on. Its pixels of locked classes stay.
        """
        single_threaded_libraries()
        picture, inference = self.picture, self._prepared(work, learned, settings)
        trace = Trace(picture.small, self.patches, picture.description, inference.model, settings)
        if not (work.tags or work.strokes or len(inference.model.learned)):
            yield trace
            return
        base = self.project.stored_mask(work.base) if work.base and work.strokes else None
        if sketch and base is not None:
            tiny = within(picture.small, _SKETCH_PIXELS)
            yield Sketch(inference.sketch(settings, base, tiny.shape).mask(tiny, tiny, base))
        frames: list[Frame] = []
        for step in inference.run(settings, base):
            frames.append(Frame(step, self.patches))
            if not sketch:
                yield replace(trace, frames=tuple(frames))
        assert inference.outcome is not None
        mask = inference.outcome.mask(picture.small, picture.decoded.pixels, base)
        mask = masks.keeping(mask, shown, self.project.locked)
        yield Finished(work, mask, packed := masks.pack(mask))
        for frame in frames:
            _ = frame.ranking  # worked out here, so that scrubbing costs the window nothing
        yield replace(trace, frames=tuple(frames))
        final = self.project.mask(work) if work.mask else mask
        yield Result(summarise("", final, inference, picture.decoded.frames), b"" if work.edited else packed)

    def _prepared(self, work: Work, learned: Learned | None, settings: Settings) -> Inference:
        project, subject = self.project, self.picture.subject(self.key, work)
        if learned and (learned.basis != settings.up_to("learn") or not len(learned.model.reference.keys)):
            learned = None
        made_with = (
            learned.key if learned else (work.tags, settings.up_to("learn")),
            project.names,
            project.options.get("profiles"),
        )
        if self._inference is None or made_with != self._made_with:
            alone = fit([subject], project.names, settings) if work.tags and not learned else Model.empty()
            model = (learned or Learned(alone, "", (), "")).today(project)
            self._inference = Inference(subject, self.picture.small, model, record=True)
            self._made_with = made_with
        self._inference.subject = subject
        return self._inference


def record(labeller: Labeller, key: int) -> Job[Trace]:
    """A picture's whole run, against the model that `labeler run` uses."""
    project, learned = labeller.project, (yield from labeller.learn())
    picture = Picture.of(project, key, labeller.settings)
    trace = [
        event
        for event in Live(project, key, picture).run(project.work(key), learned, labeller.settings)
        if isinstance(event, Trace)
    ][-1]
    if not trace.frames:
        raise LabelerError(f"{project.name(key)} has no tags, and nothing has been learned from other pictures yet.")
    return trace
