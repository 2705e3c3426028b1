"""The last step: from marginals at the working size to a mask at full size."""

import numpy as np

from .kernels import kernel
from .threads import chunks

_ROWS = 256
_CLOSENESS = np.exp(-np.arange(766) / 20).astype(np.float32) + np.float32(1e-4)  # by summed difference in R, G and B


def full_mask(marginals: np.ndarray, labels: np.ndarray, small: np.ndarray, image: np.ndarray) -> np.ndarray:
    """Joint bilateral upsampling: near an edge, a pixel follows the coarse pixels that are closest to it in colour."""
    winners = marginals.argmax(2).astype(np.uint8)
    ids = np.asarray(labels, np.uint8)
    if small.shape == image.shape:
        return ids[winners]
    import cv2

    square = np.ones((5, 5), np.uint8)
    settled = cv2.erode(winners, square) == cv2.dilate(winners, square)
    mask = np.empty(image.shape[:2], np.uint8)
    guide = np.ascontiguousarray(small)
    soft = np.ascontiguousarray(marginals, np.float32)
    image = np.ascontiguousarray(image)
    chunks(
        lambda top: _fill(mask, top, image, guide, soft, winners, settled, ids, _CLOSENESS), range(0, len(mask), _ROWS)
    )
    return mask


@kernel
def _fill(
    mask: np.ndarray, top: int, image: np.ndarray, small: np.ndarray, marginals: np.ndarray, winners: np.ndarray,
    settled: np.ndarray, ids: np.ndarray, closeness: np.ndarray,
) -> None:  # fmt: skip
    height, width, labels = marginals.shape
    down = height / mask.shape[0]
    across = width / mask.shape[1]
    votes = np.empty(labels, np.float32)
    for y in range(top, min(top + _ROWS, mask.shape[0])):
        v = (y + 0.5) * down
        for x in range(mask.shape[1]):
            u = (x + 0.5) * across
            if settled[int(v), int(u)]:
                mask[y, x] = ids[winners[int(v), int(u)]]
                continue
            votes[:] = 0
            for row in range(max(int(v - 1.5), 0), min(int(v + 2.5), height)):
                for column in range(max(int(u - 1.5), 0), min(int(u + 2.5), width)):
                    difference = np.int64(0)
                    for channel in range(3):
                        difference += abs(np.int64(image[y, x, channel]) - np.int64(small[row, column, channel]))
                    weight = closeness[difference] * (2 - abs(row + 0.5 - v)) * (2 - abs(column + 0.5 - u))
                    for label in range(labels):
                        votes[label] += weight * marginals[row, column, label]
            mask[y, x] = ids[votes.argmax()]
