"""The FCLP paper's baseline: a binary SVM for each class, on pieces that simply inherit their picture's tags."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .arrays import known, unit
from .describe import PAPER_PIXELS
from .features import Features

TRAINING_PIECES = 5000
_GAMMA = 1.0


@dataclass(frozen=True)
class Svms:
    pieces: np.ndarray  # (n, D)
    duals: np.ndarray  # (n, classes)
    intercepts: np.ndarray  # (classes,)

    def decisions(self, features: Features, labels: np.ndarray, size: int) -> np.ndarray:
        """(patches, labels): the mean decision value of each patch's pieces."""
        vectors, piece_of_cell = pieces(features, size)
        values = _kernel(vectors, self.pieces) @ known(self.duals, labels) + known(self.intercepts, labels)
        return features.description.pooled(values[piece_of_cell])


def pieces(features: Features, size: int) -> tuple[np.ndarray, np.ndarray]:
    """Patches cut to at most `size` pixels of a 320 × 213 picture: the pieces' vectors, and each cell's piece."""
    cover = features.description.cover
    patch, most = cover.argmax(1), max(1, int(size * len(cover) / PAPER_PIXELS))
    order = np.argsort(patch, kind="stable")
    place = np.arange(len(order)) - np.searchsorted(patch[order], patch[order])
    begins = place % most == 0
    sums = np.add.reduceat(features.cell_vectors[order], np.flatnonzero(begins))
    return unit(sums), (np.cumsum(begins) - 1)[np.argsort(order)]


def train_svms(samples: Sequence[np.ndarray], tags: np.ndarray) -> Svms:
    """From some pieces of each picture, and the (pictures, classes) tag matrix."""
    from sklearn.svm import SVC

    vectors = np.concatenate(samples)
    targets = np.repeat(tags, [len(sample) for sample in samples], axis=0)
    gram = _kernel(vectors, vectors).astype(float)
    duals = np.zeros(targets.shape, np.float32)
    intercepts = np.zeros(tags.shape[1], np.float32)
    for label in np.flatnonzero(targets.any(0) & ~targets.all(0)):
        svm = SVC(kernel="precomputed", class_weight="balanced").fit(gram, targets[:, label])
        duals[svm.support_, label], intercepts[label] = svm.dual_coef_[0], svm.intercept_[0]
    return Svms(vectors, duals, intercepts)


def _kernel(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The Gaussian kernel, for unit vectors."""
    return np.exp(2 * _GAMMA * (first @ second.T - 1))
