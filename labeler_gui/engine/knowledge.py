"""What is known of each class as a concept: where it lies, how it stands to others, and whether it is an object."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from ..names import BACKGROUND, folded
from .arrays import known, resampled, sigmoid
from .geometry import CONVERSE, RELATIONS, fuzzy_position, fuzzy_relations, typical_points
from .vocabulary import Concept, concept

_PRIOR_PICTURES = 5  # the vocabulary counts as this many measured pictures
_LEAST_SHARE = 0.005


@dataclass(frozen=True)
class Measures:
    """Sums over pictures. Each has a last entry of zeros for classes that are new since."""

    positions: np.ndarray  # (classes, 3); each picture adds up to its weight
    relations: np.ndarray  # (classes, classes, 8)
    pairs: np.ndarray  # (classes, classes)

    def for_classes(self, labels: np.ndarray) -> Measures:
        relations, pairs = (known(known(array, labels, 0), labels, 1) for array in (self.relations, self.pairs))
        return Measures(known(self.positions, labels, 0), relations, pairs)

    def __add__(self, other: Measures) -> Measures:
        other = other.for_classes(np.arange(len(self.pairs)))
        return Measures(self.positions + other.positions, self.relations + other.relations, self.pairs + other.pairs)


def measure(masks: Iterable[tuple[np.ndarray, float]], size: int) -> Measures:
    """Section 3.4: a class's region in a mask is measured just as a patch is. Each mask comes with a weight."""
    sums = Measures(np.zeros((size, 3)), np.zeros((size, size, len(RELATIONS))), np.zeros((size, size)))
    for mask, weight in masks:
        mask = resampled(mask, (32, int(np.clip(32 * mask.shape[1] / mask.shape[0], 4, 200))))
        present = np.flatnonzero(np.bincount(mask.ravel(), minlength=size)[: size - 1] > _LEAST_SHARE * mask.size)
        index = np.full(256, 255, np.uint8)
        index[present] = np.arange(len(present))
        points = typical_points(index[mask], len(present))
        sums.positions[present] += weight * fuzzy_position(points)
        sums.relations[np.ix_(present, present)] += weight * fuzzy_relations(points)
        sums.pairs[np.ix_(present, present)] += weight
    return sums


@dataclass(frozen=True)
class Knowledge:
    """The vocabulary's word on each class, moved by what was measured, unless the user has set it."""

    measures: Measures
    salience: np.ndarray  # (classes,) how much more salient a class's patches are than their pictures
    names: dict[int, str] = field(default_factory=dict)
    edited: dict[int, tuple[float, ...]] = field(default_factory=dict)  # position profiles

    @property
    def background(self) -> int | None:
        return next((label for label, name in self.names.items() if folded(name) == BACKGROUND), None)

    def concepts(self, labels: np.ndarray) -> list[Concept | None]:
        return [concept(self.names.get(label, "")) for label in labels.tolist()]

    def objectness(self, labels: np.ndarray, confidence: np.ndarray) -> np.ndarray:
        """1 for an object and 0 for a surface. An unknown word starts halfway and moves as the collection speaks."""
        learned = 0.5 + confidence * (sigmoid(25 * (known(self.salience, labels) - 0.05)) - 0.5)
        return np.array(
            [c.is_object if c else guess for c, guess in zip(self.concepts(labels), learned, strict=True)], np.float32
        )

    def positions(self, labels: np.ndarray) -> np.ndarray:
        """(labels, 3). A row of NaN says that nothing is known, as of background."""
        sums = known(self.measures.positions, labels, 0)
        for row, (label, prior) in enumerate(zip(labels.tolist(), self.concepts(labels), strict=True)):
            if label in self.edited:
                sums[row] = self.edited[label]
            elif prior:
                sums[row] += _PRIOR_PICTURES * np.array(prior.position)
            elif label == self.background or sums[row].sum() < 1:
                sums[row] = np.nan
        return sums / np.maximum(sums.sum(1, keepdims=True), 1e-9)

    def relations(self, labels: np.ndarray) -> np.ndarray:
        """Eq. 6, (labels, labels, 8)."""
        sums = self.measures.for_classes(labels)
        return (sums.relations + _PRIOR_PICTURES * self._usual_relations(labels)) / (
            sums.pairs[..., None] + _PRIOR_PICTURES
        )

    def _usual_relations(self, labels: np.ndarray) -> np.ndarray:
        """What the position profiles imply, then what the vocabulary says of a pair."""
        height = np.nan_to_num(self.positions(labels) @ [0.5, 0, -0.5])
        rise = height[:, None] - height
        usual = np.zeros((len(labels), len(labels), len(RELATIONS)))
        usual[..., 0] = 0.2
        usual[..., 4], usual[..., 5] = np.clip(0.3 + 0.5 * rise, 0.02, 1), np.maximum(0.5 * rise, 0)
        concepts = self.concepts(labels)
        for a, b in np.ndindex(rise.shape):
            if (first := concepts[a]) and (second := concepts[b]):
                if ("above", second.name) in first.relations or ("below", first.name) in second.relations:
                    usual[a, b, 4], usual[b, a, 4] = max(usual[a, b, 4], 0.6), 0.05
                usual[a, b, 6] = 0.5 * (("inside", first.name) in second.relations)
        return usual + usual.transpose(1, 0, 2)[..., CONVERSE]
