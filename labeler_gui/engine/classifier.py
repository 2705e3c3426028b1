"""Ridge classifiers: one self-trained on tagged pictures, one taught by approved masks, and one of whole pictures."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .arrays import known, softmax
from .threads import each

_FOLDS = 5
_TAUGHT_RIDGE = 3.0
_FAMILIAR = 2.0  # most pictures are more like the approved ones than those are like each other
_BALANCE, _TAUGHT_BALANCE = 0.5, 0.3


@dataclass(frozen=True)
class Linear:
    weights: np.ndarray  # (D + 1, classes); the last row is the intercept

    def scores(self, vectors: np.ndarray, labels: np.ndarray) -> np.ndarray:
        weights = known(self.weights, labels)
        return vectors @ weights[:-1] + weights[-1]


@dataclass(frozen=True)
class Taught:
    """What approved masks add: the logits become `tag_gain` × those from the tags + `gain` × these scores."""

    linear: Linear
    gain: float
    tag_gain: float
    untagged_gain: float  # in place of `gain` where a picture has no tags
    share: float  # and how far it then takes the self-trained classifier's place
    seen: np.ndarray  # (classes,) from 0 to 1: how well the masks cover each class

    def scores(self, cells: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """A class that no mask shows takes the best score of the others, and so is left to the tags' evidence."""
        scores, seen = self.linear.scores(cells, labels), known(self.seen, labels)
        return seen * scores + (1 - seen) * scores.max(1, keepdims=True)


@dataclass(frozen=True)
class Tagger:
    """Guesses a picture's tags from its summary."""

    linear: Linear
    left_out: np.ndarray  # (pictures, classes): the guess for each one that it was fitted on, as if it had not been

    @staticmethod
    def fit(summaries: np.ndarray, tags: np.ndarray) -> Tagger:
        centred, mean = summaries - summaries.mean(0), tags.mean(0)
        inverse = np.linalg.inv(centred @ centred.T + 0.5 * np.eye(len(tags)))
        duals = inverse @ (tags - mean)
        weights = centred.T @ duals
        linear = Linear(np.vstack([weights, mean - summaries.mean(0) @ weights]).astype(np.float32))
        return Tagger(linear, (tags - duals / np.diag(inverse)[:, None]).astype(np.float32))

    def scores(self, summary: np.ndarray, row: int | None) -> np.ndarray:
        return self.linear.scores(summary, np.arange(self.left_out.shape[1])) if row is None else self.left_out[row]


@dataclass(frozen=True)
class Lesson:
    """Some cells of one approved picture."""

    cells: np.ndarray  # (n, D) float16
    truth: np.ndarray  # (n, classes)
    labels: np.ndarray  # the picture's own classes
    from_tags: np.ndarray  # (n, labels) logits that the tags alone gave


def self_trained(patches: np.ndarray, memberships: np.ndarray, weights: np.ndarray) -> Linear:
    """Ridge regression on soft labels, with each class weighted down by the root of its mass."""
    weights = weights * (memberships @ (weights @ memberships + 1e-6) ** -_BALANCE)
    weights /= weights.mean()
    parts = np.array_split(np.arange(len(patches)), 4)
    return _solve(sum(each(lambda rows: _moments(patches[rows], memberships[rows], weights[rows]), parts)), 1.0)  # type: ignore[arg-type]


def teach(lessons: Sequence[Lesson], tagged_only: int) -> Taught:
    """Fit on all lessons, and weigh the result against the tags by how each does on pictures that were held out."""
    mass = np.sum([lesson.truth.sum(0) for lesson in lessons], axis=0)
    balance = ((mass + 1) / mass.max()) ** -_TAUGHT_BALANCE
    balance /= balance @ mass / mass.sum()

    def moments(fold: Sequence[Lesson]) -> np.ndarray:
        truth = np.concatenate([lesson.truth for lesson in fold])
        return _moments(np.concatenate([lesson.cells for lesson in fold]), truth, truth @ balance)

    folds = [lessons[first::_FOLDS] for first in range(min(_FOLDS, len(lessons)))]
    sums = list(each(moments, folds))
    whole = np.sum(sums, axis=0)
    pictures = np.sum([lesson.truth.any(0) for lesson in lessons], axis=0)
    seen = np.minimum(pictures / 2, 1).astype(np.float32)
    tagged, untagged, covered = [], [], np.flatnonzero(pictures)
    for fold, part in zip(folds, sums, strict=True) if len(folds) > 1 else ():
        others = pictures - np.sum([lesson.truth.any(0) for lesson in fold], axis=0)
        held_out = Taught(_solve(whole - part, _TAUGHT_RIDGE), 1, 1, 1, 1, np.minimum(others / 2, 1))
        for lesson in fold:
            own = held_out.scores(lesson.cells, lesson.labels)
            tagged.append((np.stack([own, lesson.from_tags], -1), lesson.truth[:, lesson.labels]))
            untagged.append((held_out.linear.scores(lesson.cells, covered)[..., None], lesson.truth[:, covered]))
    share = len(lessons) / (len(lessons) + tagged_only / 10)
    gain, tag_gain = _calibrate(tagged, [4, 0.8])
    return Taught(
        _solve(whole, _TAUGHT_RIDGE), _FAMILIAR * gain, max(tag_gain, 0.1), _calibrate(untagged, [8])[0], share, seen
    )


def _moments(vectors: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """XᵀWX beside XᵀWY, where X has a last column of ones."""
    root = np.sqrt(weights, dtype=np.float32)[:, None]
    scaled = np.hstack([vectors * root, root])
    return np.hstack([scaled.T @ scaled, scaled.T @ (targets * root).astype(np.float32)]).astype(float)


def _solve(moments: np.ndarray, ridge: float) -> Linear:
    from scipy.linalg import cho_factor, cho_solve

    size = len(moments)
    return Linear(cho_solve(cho_factor(moments[:, :size] + ridge * np.eye(size)), moments[:, size:]).astype(np.float32))


def _calibrate(cases: list[tuple[np.ndarray, np.ndarray]], prior: list[float]) -> list[float]:
    """The gains of (cells, labels, sources) scores that best explain the truth, drawn to `prior` when cases are few."""
    from scipy.optimize import minimize

    start = np.array(prior, float)

    def loss(gains: np.ndarray) -> tuple[float, np.ndarray]:
        value, gradient = 0.1 * ((gains / start - 1) ** 2).sum(), 0.2 * (gains / start - 1) / start
        for scores, truth in cases:
            belief = softmax(scores @ gains)
            value -= (truth * np.log(belief + 1e-12)).sum() / len(truth)
            gradient += np.einsum("nl,nls->s", belief * truth.sum(1, keepdims=True) - truth, scores) / len(truth)
        return value, gradient

    return [float(gain) for gain in minimize(loss, start, jac=True, bounds=[(0, 50)] * len(prior), tol=1e-4).x]
