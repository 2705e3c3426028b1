"""The FCLP paper's local features: SIFT and Lab at interest points (section 3.2.1)."""

from dataclasses import dataclass

import cv2
import numpy as np

FALLBACK_POINTS = 5  # Ns


@dataclass(frozen=True)
class Keypoints:
    sift: np.ndarray  # (points, 128) uint8
    lab: np.ndarray  # (points, 3) uint8
    patches: np.ndarray  # (points,) the patch that each lies in


def keypoints(image: np.ndarray, patch_map: np.ndarray) -> Keypoints:
    """SIFT's interest points, and Ns random ones in each patch where it finds none."""
    grey, sift = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), cv2.SIFT.create()
    points = list(sift.detect(grey))
    random = np.random.default_rng(0)
    for patch in np.setdiff1d(patch_map, patch_map[_pixels(points, grey)]):
        chosen = random.choice(np.argwhere(patch_map == patch), FALLBACK_POINTS)
        points += [cv2.KeyPoint(float(x), float(y), 3, 0) for y, x in chosen]
    at = _pixels(points, grey)
    return Keypoints(_descriptors(grey, points), cv2.cvtColor(image, cv2.COLOR_RGB2Lab)[at], patch_map[at])


def dense_sift(image: np.ndarray, grid: tuple[int, int]) -> np.ndarray:
    """(rows, columns, 128) uint8: an upright descriptor at the centre of each cell."""
    rows, columns = (
        (np.arange(count) + 0.5) * length / count for count, length in zip(grid, image.shape[:2], strict=True)
    )
    points = [cv2.KeyPoint(x, y, 3, 0) for y in rows.tolist() for x in columns.tolist()]
    return _descriptors(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), points).reshape(*grid, -1)


def _descriptors(grey: np.ndarray, points: list[cv2.KeyPoint]) -> np.ndarray:
    margin = max(0, 16 - min(grey.shape))  # SIFT needs room for its pyramid
    return cv2.SIFT.create().compute(np.pad(grey, (0, margin), "edge"), points)[1].astype(np.uint8)


def _pixels(points: list[cv2.KeyPoint], grey: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    x, y = np.array([point.pt for point in points]).reshape(-1, 2).round().astype(int).T
    return np.minimum(y, grey.shape[0] - 1), np.minimum(x, grey.shape[1] - 1)
