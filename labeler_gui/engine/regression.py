"""Tag regression: a tag's evidence in a patch is how much better the patch recurs in pictures with that tag."""

import numpy as np

from .reference import Loans, Reference


def tag_coefficients(vectors: np.ndarray, reference: Reference, key: int) -> np.ndarray:
    """(patches, classes): ridge regression of each patch's best match in every other picture on their tags."""
    if not len(reference.keys):
        return np.zeros((len(vectors), reference.tags.shape[1]), np.float32)
    best = np.maximum.reduceat(vectors @ reference.vectors.T, reference.starts[:-1], axis=1)
    return best @ _weights(reference, key).T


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
