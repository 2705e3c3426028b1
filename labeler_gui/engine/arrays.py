"""The few array operations that every stage shares."""

import cv2
import numpy as np

WORKING_PIXELS = 500_000
TINY = 1e-6


def unit(vectors: np.ndarray) -> np.ndarray:
    vectors = vectors.astype(np.float32, copy=False)
    return vectors / (np.sqrt(np.einsum("...d,...d->...", vectors, vectors))[..., None] + np.float32(1e-9))


def softmax(scores: np.ndarray) -> np.ndarray:
    powers = np.exp(scores - scores.max(-1, keepdims=True))
    return powers / powers.sum(-1, keepdims=True)


def sigmoid(scores: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(scores / 2)


def resized(planes: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """(h, w, channels) at another height and width: averaged when it shrinks, bilinear when it grows."""
    if planes.shape[:2] == shape[:2]:
        return planes
    method = cv2.INTER_AREA if shape[0] * shape[1] < planes.shape[0] * planes.shape[1] else cv2.INTER_LINEAR
    step = 4 if method == cv2.INTER_AREA else 64  # the most channels that OpenCV takes
    parts = [
        cv2.resize(planes[..., first : first + step], (shape[1], shape[0]), interpolation=method).reshape(
            *shape[:2], -1
        )
        for first in range(0, planes.shape[2], step)
    ]
    return parts[0] if len(parts) == 1 else np.concatenate(parts, axis=2)


def resampled(labels: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """A label map at another size, by nearest neighbour."""
    if labels.shape[:2] == shape[:2]:
        return labels
    rows, columns = (
        ((np.arange(new) + 0.5) * old / new).astype(int) for new, old in zip(shape, labels.shape[:2], strict=False)
    )
    return labels.take(rows, 0).take(columns, 1)


def within(image: np.ndarray, pixels: int = WORKING_PIXELS) -> np.ndarray:
    """The picture, shrunk if need be to about this many pixels."""
    height, width = image.shape[:2]
    scale = min(1.0, (pixels / (height * width)) ** 0.5)
    if (whole := int(0.5 / scale)) > 1 and min(height, width) >= whole:  # a whole factor is much the quickest
        image = cv2.resize(image, None, fx=1 / whole, fy=1 / whole, interpolation=cv2.INTER_AREA)
    return resized(image, (max(1, round(height * scale)), max(1, round(width * scale))))


def shares(labels: np.ndarray, count: int, grid: tuple[int, ...]) -> np.ndarray:
    """(cells, count): the share of each cell of a grid that each label covers. Labels from `count` on cover nothing."""
    rows, columns = grid[:2]
    height, width = max(labels.shape[0], rows), max(labels.shape[1], columns)
    cells = (np.arange(height) * rows // height)[:, None] * columns + np.arange(width) * columns // width
    bins = cells * (count + 1) + np.minimum(resampled(labels, (height, width)).astype(int), count)
    counts = np.bincount(bins.ravel(), minlength=rows * columns * (count + 1)).reshape(-1, count + 1).astype(np.float32)
    return counts[:, :count] / counts.sum(1, keepdims=True)


def known(array: np.ndarray, labels: np.ndarray, axis: int = -1) -> np.ndarray:
    """A per-class array's entries for some class ids. Its last entry stands for every class that is new since."""
    return array.take(labels, axis, mode="clip")
