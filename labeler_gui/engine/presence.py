"""Whether a class is in a picture, whatever its tags say. The audit and the suggested tags rest on this."""

import numpy as np

from .arrays import TINY, known, shares, sigmoid, softmax
from .evidence import allowed
from .features import Features
from .model import Model
from .regression import tag_coefficients
from .subject import Subject

_WEIGHTS = np.array([1.5, 2.0, 4.0, 0.5, 0.5, -1.0])


def presence(subject: Subject, features: Features, model: Model) -> np.ndarray:
    """(classes,) from 0 to 1. A class that the collection says nothing of gets 0.5 if it is a tag, and else 0."""
    odds = np.zeros(len(model.peaks))
    if len(labels := model.learned):
        sureness = model.reference.confidence(labels)
        odds[labels] = sureness * (cues(subject, features, model) @ _WEIGHTS[:-1] + _WEIGHTS[-1])
    return np.where(np.isin(np.arange(len(odds)), [*labels, *subject.tags]), sigmoid(odds), 0)


def cues(subject: Subject, features: Features, model: Model) -> np.ndarray:
    """(learned classes, 5): what speaks for each one. None depends on whether the class itself is a tag."""
    assert model.classifier is not None
    labels, areas = model.learned, subject.description.areas
    scores = model.classifier.scores(features.patches, labels)
    is_rival = np.isin(labels, allowed(subject, model)) & ~np.eye(len(labels), dtype=bool)
    rivals = np.where(is_rival, scores[:, None], 0.1).max(2)
    found = known(tag_coefficients(features.vectors, model.reference, subject.key), labels).max(0)
    recurs = np.minimum(found / (known(model.peaks, labels) + TINY), 1.5) * model.peaks.any()
    won, taken = areas @ softmax(10 * scores), areas @ sigmoid(10 * (scores - rivals))
    return np.stack([recurs, scores.max(0), (scores - rivals).max(0), np.log(won + 1e-3), np.log(taken + 1e-3)], 1)


def doubt(mask: np.ndarray, features: Features, model: Model) -> float:
    """About the share of a mask that is wrong: where the classifier, free to choose any class, does not back it."""
    if model.classifier is None or not len(labels := model.learned):
        return 0.5
    given = shares(mask, len(model.peaks), features.description.grid)[:, labels]
    return float(1 - (given * softmax(12 * model.classifier.scores(features.cells, labels))).sum(1).mean())
