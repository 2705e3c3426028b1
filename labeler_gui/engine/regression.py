"""Tag regression: a tag's evidence in a patch is how much better the patch recurs in pictures with that tag."""

from collections.abc import Sequence

import numpy as np

from .reference import Loans, Reference


def tag_coefficients(pictures: Sequence[np.ndarray], reference: Reference, keys: Sequence[int]) -> list[np.ndarray]:
    """(patches, classes): ridge regression of each patch's best match in every other picture on their tags.

    Reading the reference is much of the work, so several pictures' vectors may come together.
    """
    if not len(reference.keys):
        return [np.zeros((len(vectors), reference.tags.shape[1]), np.float32) for vectors in pictures]
    best = np.maximum.reduceat(np.concatenate(pictures) @ reference.vectors.T, reference.starts[:-1], axis=1)
    parts = np.split(best, np.cumsum([len(vectors) for vectors in pictures[:-1]], dtype=int))
    return [part @ _weights(reference, key).T for part, key in zip(parts, keys, strict=True)]


def regression_loans(vectors: np.ndarray, reference: Reference, key: int, labels: np.ndarray) -> Loans | None:
    """Each picture's best match, weighted by its part in the coefficient."""
    if not len(reference.keys):
        return None
    matches = np.split(vectors @ reference.vectors.T, reference.starts[1:-1], axis=1)
    lenders = np.stack([part.argmax(1) for part in matches], 1) + reference.starts[:-1]
    best = np.stack([part.max(1) for part in matches], 1)
    weights = np.maximum(_weights(reference, key).take(labels, 0, mode="clip"), 0) * reference.tags.T.take(
        labels, 0, mode="clip"
    )
    return Loans.largest(lenders, weights * np.maximum(best - np.median(best, 1, keepdims=True), 0)[:, None])


def _weights(reference: Reference, key: int) -> np.ndarray:
    """(classes, pictures). A picture's own column is taken out by the leave-one-out identity."""
    weights = reference.covariance @ reference.design.T
    if (row := reference.row(key)) is not None:
        hat = reference.design[row] @ weights
        weights = weights + np.outer(weights[:, row], hat) / (1 - hat[row])
        weights[:, row] = 0
    return weights[:-1].astype(np.float32)
