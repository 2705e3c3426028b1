"""The patches of the pictures that the model learned from."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .arrays import known


@dataclass(frozen=True)
class Reference:
    keys: np.ndarray  # (pictures,) negative for those that came from a library
    tags: np.ndarray  # (pictures, classes) bool
    starts: np.ndarray  # (pictures + 1,) where each picture's patches begin below
    vectors: np.ndarray  # (patches, D) float32
    areas: np.ndarray  # (patches,) each one's share of its picture

    @cached_property
    def owners(self) -> np.ndarray:
        """(patches,) the row of each one's picture."""
        return np.repeat(np.arange(len(self.keys)), np.diff(self.starts))

    @cached_property
    def design(self) -> np.ndarray:
        """The tag matrix, with a last column of ones."""
        return np.hstack([self.tags, np.ones((len(self.tags), 1))])

    @cached_property
    def covariance(self) -> np.ndarray:
        """Of the ridge regression's coefficients. A tag's own entry is 1 if the collection says nothing of it."""
        return np.linalg.inv(self.design.T @ self.design + np.diag([1.0] * self.tags.shape[1] + [1e-3]))

    def confidence(self, labels: np.ndarray, key: int = -1) -> np.ndarray:
        """From 0 to 1: how well the pictures, but for the one with this key, tell these tags from the others."""
        variance = np.diag(self.covariance)
        if (row := self.row(key)) is not None:
            pull = self.covariance @ self.design[row]
            variance = variance + pull**2 / (1 - self.design[row] @ pull)
        variance = np.minimum(known(variance[:-1], labels), 1)
        return ((1 - variance) / (1 + 3 * variance)).astype(np.float32)

    def expected(self, tags: Sequence[int]) -> np.ndarray:
        """(classes,): each tag's ridge regression on a picture's other tags, read off the inverse Gram matrix."""
        given = np.append(np.isin(np.arange(self.tags.shape[1]), tags), 1)
        return (given - self.covariance @ given / np.diag(self.covariance))[:-1]

    def row(self, key: int) -> int | None:
        rows = np.flatnonzero(self.keys == key)
        return int(rows[0]) if key >= 0 and len(rows) else None


@dataclass(frozen=True)
class Loans:
    """Which patches of other pictures lent each (patch, label) its evidence."""

    patches: np.ndarray  # (patches, labels, n) indices into the reference
    weights: np.ndarray  # the same shape, largest first

    @staticmethod
    def largest(lenders: np.ndarray, weights: np.ndarray, count: int = 6) -> Loans:
        """From (patches, n) candidates and their (patches, labels, n) weights."""
        order = np.argsort(-weights, axis=2)[..., :count]
        return Loans(np.take_along_axis(lenders[:, None], order, 2), np.take_along_axis(weights, order, 2))
