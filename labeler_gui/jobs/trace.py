"""One picture's recorded run, and its maps. Everything here is read from the engine's own steps."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..engine.arrays import resampled
from ..engine.describe import Description
from ..engine.model import Model
from ..engine.settings import Settings
from ..engine.steps import Step
from ..names import UNLABELLED
from ..project.records import Class
from .views import Layer, class_palette, heat_palette

TITLES = {
    "first": "First memberships",
    "fuzzy": "Fuzzy propagation",
    "regions": "Regions",
    "pixels": "Pixels",
    "refine": "Refinement",
}
_MARK = np.array([[0, 0, 0, 0], [255, 40, 90, 255]] + [[0, 0, 0, 0]] * 254, np.uint8)
_HEAT = heat_palette()


@dataclass(frozen=True)
class Frame:
    """A step, ready to be drawn."""

    step: Step
    patches: np.ndarray  # (h, w) at the working size

    @property
    def title(self) -> str:
        return TITLES[self.step.stage] + (f", step {self.step.index}" if self.step.index else "")

    @cached_property
    def ranking(self) -> tuple[np.ndarray, np.ndarray]:
        """(h, w) each: the winning class, and its membership out of 255."""
        step, ids = self.step, self.step.labels.astype(np.uint8)
        if step.marginals is None:
            return _spread(ids[step.membership.argmax(1)], self.patches), _spread(
                _bytes(step.membership.max(1)), self.patches
            )
        winners, best = np.full(self.patches.shape, ids[0]), step.marginals[..., 0].copy()
        for column in range(1, len(ids)):
            plane = np.ascontiguousarray(step.marginals[..., column])
            np.copyto(winners, ids[column], where=plane > best)
            np.maximum(best, plane, out=best)
        return winners, best

    @property
    def winners(self) -> np.ndarray:
        return self.ranking[0]

    def membership(self, label: int) -> np.ndarray:
        """(h, w) out of 255."""
        if label not in self.step.labels:
            return np.zeros_like(self.patches)
        column = self.step.labels.tolist().index(label)
        if self.step.marginals is None:
            return _spread(_bytes(self.step.membership[:, column]), self.patches)
        return self.step.marginals[..., column]


@dataclass(frozen=True)
class Trace:
    small: np.ndarray
    patches: np.ndarray
    description: Description
    model: Model
    settings: Settings
    frames: tuple[Frame, ...] = ()

    def last_of(self, stage: str) -> int | None:
        return max((index for index, frame in enumerate(self.frames) if frame.step.stage == stage), default=None)

    def changed_patches(self, index: int) -> np.ndarray:
        """(patches,) bool: those whose winning label is new at this step."""
        now, before = (self.frames[at].step.membership.argmax(1) for at in (index, max(index - 1, 0)))
        return now != before

    def segmentation(self) -> Layer:
        return Layer(self.patches, np.zeros((256, 4), np.uint8))

    def labels(self, index: int, classes: Mapping[int, Class]) -> Layer:
        frame = self.frames[index]
        if frame.step.stage not in ("first", "fuzzy"):
            return Layer(frame.winners, class_palette(classes))
        membership, palette = frame.step.membership, np.zeros((256, 4), np.uint8)
        palette[: len(membership)] = class_palette(classes)[frame.step.labels[membership.argmax(1)]]
        palette[: len(membership), 3] = palette[: len(membership), 3] * (0.25 + 0.75 * membership.max(1))
        return Layer(self.patches, palette)

    def heat(self, index: int, label: int) -> Layer:
        return Layer(self.frames[index].membership(label), _HEAT, False, 0.8)

    def uncertainty(self, index: int) -> Layer:
        """From 0, where one label has it all, to 1, where the winner has half or less."""
        return Layer(np.minimum(~self.frames[index].ranking[1], 127) << 1, _HEAT, False, 0.7)

    def change(self, index: int) -> Layer:
        return difference(self.frames[index].winners, self.frames[max(index - 1, 0)].winners)

    def errors(self, index: int, truth: np.ndarray) -> Layer:
        return difference(self.frames[index].winners, truth)


def difference(mask: np.ndarray, other: np.ndarray) -> Layer:
    """Marks where two masks differ, but for where the other is unlabelled."""
    other = resampled(other, mask.shape)
    return Layer(((mask != other) & (other != UNLABELLED)).view(np.uint8), _MARK, True, 0.6)


def _bytes(shares: np.ndarray) -> np.ndarray:
    return (shares * 255 + 0.5).astype(np.uint8)


def _spread(values: np.ndarray, patches: np.ndarray) -> np.ndarray:
    import cv2

    return cv2.LUT(patches, np.resize(values, 256))
