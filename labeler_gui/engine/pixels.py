"""From patches to pixels: the CRF's unary."""

from dataclasses import dataclass

import numpy as np

from .arrays import TINY, resampled, resized, shares, softmax
from .evidence import Evidence
from .features import Features
from .steps import Step
from .subject import Touch
from .touches import draw, touch_term

_SPREAD, _SOFTEN, _DETAIL = 10.0, 0.6, 1.2
_HOLD = 1.0  # logits in favour of the mask that a person has already seen


@dataclass(frozen=True)
class Unary:
    labels: np.ndarray
    logits: np.ndarray  # (cells, labels)
    hints: np.ndarray  # (cells, labels): what the touches add
    painted: np.ndarray | None  # (patches, labels): logits that keep to the patches' own edges, under the paper preset
    touches: tuple[Touch, ...]
    features: Features

    def probabilities(self, shape: tuple[int, ...]) -> np.ndarray:
        """(h, w, labels). The touched pixels themselves are certain."""
        description = self.features.description
        logits = (self.logits + self.hints).reshape(*description.grid, -1)
        if self.painted is None:
            probabilities = resized(softmax(logits), shape)
        else:
            probabilities = softmax(resized(logits, shape) + self.painted[resampled(description.patch_map, shape)])
        if self.touches:
            touched = self.touched(shape)
            probabilities[touched >= 0] = np.eye(len(self.labels))[touched[touched >= 0]]
        return probabilities

    def touched(self, shape: tuple[int, ...]) -> np.ndarray:
        """(h, w): the column of the label that each pixel was touched with, or −1."""
        touched = np.full(shape[:2], -1, np.int32)
        draw(touched, self.touches, self.labels, max(2, max(shape[:2]) // 100))
        return touched


def unary(
    step: Step, evidence: Evidence, features: Features, touches: tuple[Touch, ...], shown: np.ndarray | None = None
) -> Unary:
    """Spread the memberships to cells, and add what the classifiers see within patches and what the touches say.

    `shown` is the mask that the touches correct, at any size. Its labels are held where nothing speaks against them.
    """
    description, painted = features.description, None
    if description.keypoints is None:
        spread = softmax(_SPREAD * features.cells @ features.patches.T)
        logits = np.log(spread @ step.membership + TINY)
    else:
        spread, painted = description.cover, np.log(step.membership + TINY)
        logits = np.zeros_like(evidence.detail)
    logits += _DETAIL * (evidence.detail - spread @ description.pooled(evidence.detail))
    logits *= _SOFTEN if painted is None else 1
    hints = np.zeros_like(logits)
    if touches:
        whole = logits if painted is None else logits + description.cover @ painted
        if shown is not None:
            column = np.full(256, 255, np.uint8)
            column[step.labels] = np.arange(len(step.labels))
            held = shares(column[resampled(shown, description.thumbnail.shape)], len(step.labels), description.grid)
            hints += (
                held
                * (held > 0.5)
                * np.maximum(whole.max(1, keepdims=True) - whole + _HOLD * (softmax(whole) < 0.5), 0)
            )
        logits, hints = logits + hints, touch_term(touches, whole + hints, step.labels, features)
    return Unary(step.labels, logits, hints, painted, touches, features)
