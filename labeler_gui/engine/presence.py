"""Whether a class is in a picture, whatever its tags say. The audit, and the trust in each tag, rest on this."""

import numpy as np

from .arrays import TINY, known, softmax
from .features import Features
from .model import Model
from .subject import Subject

# The weights of the cues below, from logistic regressions on planted faults.
_AS_TAG = np.array([2.0, 0.6, 3.0, 2.7, 0.4, -0.3, 0.85], np.float32)
_AS_OTHER = np.array([1.3, 1.0, 0.45, 3.4, 0.3, 0.0, -1.8], np.float32)
_TYPED = 1.8  # the log odds of a tag on a person's word alone


def presence(subject: Subject, features: Features, model: Model, coefficients: np.ndarray) -> np.ndarray:
    """(classes,) log odds. Where the collection says nothing of a class, they follow the tags."""
    odds, labels = np.full(len(model.peaks), -20, np.float32), model.learned
    odds[np.minimum(subject.tags, len(odds) - 1).astype(int)] = _TYPED
    if not (model.classifier and model.tagger and len(labels)):
        return odds
    reference, is_tag = model.reference, np.isin(labels, subject.tags)
    recurs = known(coefficients, labels).max(0) / (known(model.peaks, labels) + TINY)
    cues = [
        np.clip(recurs, 0, 1.5),  # how well its best patch recurs in pictures with the tag
        np.log(subject.description.areas @ softmax(10 * model.classifier.scores(features.patches, labels)) + 1e-3),
        np.sort(model.classifier.scores(features.cells, labels), axis=0)[-4:].mean(0),  # its likeliest cells
        known(model.tagger.scores(features.summary, reference.row(subject.key)), labels),  # the picture as a whole
        _logit(known(reference.expected(subject.tags), labels)),  # its other tags
        _logit(known(reference.tags.mean(0), labels)),
        np.ones(len(labels)),
    ]
    sureness = reference.confidence(labels, subject.key)
    odds[labels] = np.where(
        is_tag, sureness * (_AS_TAG @ cues) + (1 - sureness) * _TYPED, _AS_OTHER @ cues + 2 * np.log(sureness + 1e-3)
    )
    return odds


def disbelief(
    subject: Subject, features: Features, model: Model, coefficients: np.ndarray, labels: np.ndarray
) -> np.ndarray:
    """(labels,) above 0 for a tag that the collection speaks against. One that a person has pointed at is believed."""
    doubted = set(subject.tags) - {model.knowledge.background, *(touch.label for touch in subject.touches)}
    odds = known(presence(subject, features, model, coefficients), labels)
    return np.maximum(-odds, 0) * np.isin(labels, list(doubted)) * (subject.truth is None)


def _logit(shares: np.ndarray) -> np.ndarray:
    shares = np.clip(shares, 0.02, 0.98)
    return np.log(shares / (1 - shares))
