"""Over-segmentation: a picture's patches, as a map of indices."""

import cv2
import numpy as np

from .kernels import kernel

MOST_PATCHES = 120


def ward(cells: np.ndarray, count: int) -> np.ndarray:
    """Ward clustering of a (rows, columns, D) grid, in which only neighbours merge."""
    index = np.arange(cells.shape[0] * cells.shape[1]).reshape(cells.shape[:2])
    first = np.concatenate([index[:, :-1].ravel(), index[:-1].ravel()])
    second = np.concatenate([index[:, 1:].ravel(), index[1:].ravel()])
    owners = _merge(cells.reshape(index.size, -1).astype(np.float32), first, second, count)
    return np.unique(owners, return_inverse=True)[1].reshape(index.shape).astype(np.uint8)


def felzenszwalb(image: np.ndarray) -> np.ndarray:
    """Felzenszwalb and Huttenlocher's graph-based segmentation in Lab, as coarse as `MOST_PATCHES` needs."""
    from skimage.segmentation import felzenszwalb as segment

    lab = cv2.cvtColor(image.astype(np.float32) / 255, cv2.COLOR_RGB2Lab) / 100
    least = max(1, image.shape[0] * image.shape[1] // 250)
    while (patches := segment(lab, scale=60, sigma=0.6, min_size=least)).max() >= MOST_PATCHES:
        least *= 2
    return np.asarray(patches, np.uint8)


@kernel
def _merge(means: np.ndarray, first: np.ndarray, second: np.ndarray, count: int) -> np.ndarray:
    sizes, owners = np.ones(len(means), np.float32), np.arange(len(means))
    costs, done, kept, gone = np.empty(first.size, np.float32), np.float32(1e30), -1, -1
    for _ in range(len(means) - count):
        cheapest, lowest = 0, done
        for edge in range(first.size):
            a, b = first[edge], second[edge]
            if kept < 0 or a in (kept, gone) or b in (kept, gone):
                a, b = first[edge], second[edge] = owners[a], owners[b]
                distance = np.float32(0)
                for d in range(means.shape[1] if a != b else 0):
                    distance += (means[a, d] - means[b, d]) ** 2
                costs[edge] = distance * sizes[a] * sizes[b] / (sizes[a] + sizes[b]) if a != b else done
            if costs[edge] < lowest:
                cheapest, lowest = edge, costs[edge]
        kept, gone = first[cheapest], second[cheapest]
        for d in range(means.shape[1]):
            means[kept, d] = (means[kept, d] * sizes[kept] + means[gone, d] * sizes[gone]) / (sizes[kept] + sizes[gone])
        sizes[kept] += sizes[gone]
        for cell in range(owners.size):
            if owners[cell] == gone:
                owners[cell] = kept
    return owners
