"""Clear away the stray pixels that edge-aware steps leave behind. In an export, each would become an object."""

import numpy as np

from .kernels import kernel

_LEAST_SHARE = 0.0003  # of the picture; well under one token


def without_specks(marginals: np.ndarray, spared: np.ndarray) -> np.ndarray:
    """Each pixel of a speck becomes certain of the label around it."""
    winners = marginals.argmax(2).astype(np.uint8)
    cleared, cleaned = clear_specks(winners.copy(), spared), marginals.copy()
    stray = np.nonzero(cleared != winners)
    cleaned[stray] = np.eye(marginals.shape[2])[cleared[stray]]
    return cleaned


@kernel
def clear_specks(mask: np.ndarray, spared: np.ndarray) -> np.ndarray:
    """In place, give each tiny region the label that comes before it, unless it is `spared`, which may be smaller."""
    height, width = mask.shape
    queue = np.empty((int(_LEAST_SHARE * mask.size) + 4, 2), np.int64)
    for y in range(height):
        row, above = mask[y], mask[max(y - 1, 0)]
        for x in range(0 if y else 1, width):
            label, before = row[x], row[x - 1] if x else above[0]
            if label != before and (y == 0 or label != above[x]):  # a region may begin here
                count, is_speck = _flood(mask, y, x, before, spared, queue)
                for i in range(0 if is_speck else count):
                    mask[queue[i, 0], queue[i, 1]] = label
    return mask


@kernel
def _flood(mask: np.ndarray, top: int, left: int, fill: int, spared: np.ndarray, queue: np.ndarray) -> tuple[int, bool]:
    """Fill a region until it proves to be no speck. Return the count of pixels queued, and whether it is one.

    A region with an earlier pixel has been looked at already.
    """
    (height, width), label = mask.shape, mask[top, left]
    queue[0, 0], queue[0, 1], mask[top, left] = top, left, fill
    done, count = 0, 1
    while done < count:
        y, x = queue[done, 0], queue[done, 1]
        is_earlier = y < top or (y == top and x < left)
        if is_earlier or count > len(queue) - 4 or spared[y * spared.shape[0] // height, x * spared.shape[1] // width]:
            return count, False
        for row, column in ((y - 1, x), (y, x + 1), (y, x - 1), (y + 1, x)):
            if 0 <= row < height and 0 <= column < width and mask[row, column] == label:
                queue[count, 0], queue[count, 1], mask[row, column] = row, column, fill
                count += 1
        done += 1
    return count, True
