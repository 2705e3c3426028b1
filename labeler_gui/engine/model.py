"""The collection model: all that one picture needs to know of the others."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from .classifier import Linear, Tagger, Taught
from .coding import Credit
from .contexts import Contexts
from .features import Codebook
from .knowledge import Knowledge, measure
from .reference import Reference
from .regression import tag_coefficients
from .svm import Svms


@dataclass(frozen=True)
class Model:
    """Per-class arrays are indexed by class id, with one more entry for any class that is new since."""

    reference: Reference
    knowledge: Knowledge
    peaks: np.ndarray  # (classes,) the best tag coefficient that a picture with the tag usually has
    coefficients: np.ndarray | None = None  # (reference patches, classes), each left out of its own regression
    codebook: Codebook | None = None  # paper preset
    credit: Credit | None = None
    svms: Svms | None = None
    classifier: Linear | None = None
    tagger: Tagger | None = None
    taught: Taught | None = None
    contexts: Contexts | None = None
    memberships: np.ndarray | None = None  # (reference patches, classes) float16, as last trained on

    @staticmethod
    def empty() -> Model:
        """What is known before any picture: the vocabulary."""
        reference = Reference(
            np.zeros(0, int), np.zeros((0, 1), bool), np.zeros(1, int), np.zeros((0, 1), np.float32), np.zeros(0)
        )
        return Model(reference, Knowledge(measure([], 1), np.zeros(1)), np.zeros(1))

    def knowing(self, names: Mapping[int, str], profiles: Mapping[int, tuple[float, ...]]) -> Model:
        """The same model, with today's class names and the user's own position profiles."""
        return replace(self, knowledge=replace(self.knowledge, names=dict(names), edited=dict(profiles)))

    def coefficients_of(self, vectors: np.ndarray, key: int) -> np.ndarray:
        """The tag regression's, which learning has already worked out for its own pictures."""
        if (row := self.reference.row(key)) is not None and self.coefficients is not None:
            span = slice(*self.reference.starts[row : row + 2])
            if np.array_equal(self.reference.vectors[span], vectors):
                return self.coefficients[span]
        return tag_coefficients([vectors], self.reference, [key])[0]

    @property
    def learned(self) -> np.ndarray:
        """The classes that an untagged picture may get."""
        seen = [] if self.classifier is None else np.flatnonzero(self.classifier.weights.any(0)).tolist()
        return np.array([label for label in seen if label in self.knowledge.names], int)
