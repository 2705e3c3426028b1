"""Fuzzy position and the eight fuzzy relations of patches (FCLP, section 3.2.2). Rows grow downward."""

import numpy as np

from .kernels import kernel

POSITIONS = ("top", "middle", "bottom")
RELATIONS = ("right of", "left of", "below", "far below", "above", "far above", "surrounds", "inside")  # Eq. 4
CONVERSE = [1, 0, 4, 5, 2, 3, 7, 6]  # Eq. 3
_POINTS, _BINS = 24, 24


def typical_points(patch_map: np.ndarray, count: int) -> np.ndarray:
    """(patches, 1 + 24, 2) as (y, x) in picture heights: each patch's centroid, then points spread over its contour."""
    return _typical_points(np.ascontiguousarray(patch_map, np.uint8), count) / patch_map.shape[0]


def fuzzy_position(points: np.ndarray) -> np.ndarray:
    """Figure 6(a): triangles that peak at the top edge, the middle and the bottom edge, averaged over the points."""
    height = 2 * points[..., 0] - 1
    return np.stack([np.maximum(-height, 0), 1 - np.abs(height), np.maximum(height, 0)], -1).mean(-2)


def directions(angle: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Figure 6(b): right, left, below and above, for an angle that is 0 to the right and π/2 straight up."""
    across, up = np.cos(angle).round(9), np.sin(angle).round(9)
    return across**2 * (across > 0), across**2 * (across < 0), up**2 * (up < 0), up**2 * (up > 0)


def surround(covered: np.ndarray) -> np.ndarray:
    """Eq. 1, for the angle that one patch covers as seen from the other's centroid."""
    return np.where(covered >= np.pi, np.cos(covered / 2) ** 2, 0)


def far(direction: np.ndarray, distance: np.ndarray) -> np.ndarray:
    """Eq. 2, for a distance in picture heights."""
    return np.where(direction > 0, np.minimum(1, 1.5 * distance), 0)


def fuzzy_relations(points: np.ndarray) -> np.ndarray:
    """Eq. 4, (patches, patches, 8): entry [a, b, r] is the degree to which "a RELATIONS[r] b" holds."""
    dominant, covered = _angles(points)
    distance = np.linalg.norm(points[:, None, 0] - points[None, :, 0], axis=-1)
    right, left, below, above = directions(dominant)
    around = surround(covered)
    relations = np.stack([right, left, below, far(below, distance), above, far(above, distance), around, around.T], -1)
    return relations * ~np.eye(len(points), dtype=bool)[..., None]


@kernel
def _typical_points(patch_map: np.ndarray, count: int) -> np.ndarray:
    height, width = patch_map.shape
    points, areas = np.zeros((count, 1 + _POINTS, 2)), np.zeros(count)
    on_contour, lengths = np.zeros((height, width), np.bool_), np.zeros(count, np.int64)
    for y in range(height):
        for x in range(width):
            patch = patch_map[y, x]
            if patch < count:
                areas[patch] += 1
                points[patch, 0, 0] += y + 0.5
                points[patch, 0, 1] += x + 0.5
                for row, column in ((y - 1, x), (y + 1, x), (y, x - 1), (y, x + 1)):
                    if row < 0 or column < 0 or row == height or column == width or patch_map[row, column] != patch:
                        on_contour[y, x] = True
                lengths[patch] += on_contour[y, x]
    passed, taken = np.zeros(count, np.int64), np.zeros(count, np.int64)
    for y in range(height):
        for x in range(width):
            if on_contour[y, x]:
                patch = patch_map[y, x]
                passed[patch] += 1
                while taken[patch] < _POINTS and (taken[patch] + 0.5) * lengths[patch] <= passed[patch] * _POINTS:
                    taken[patch] += 1
                    points[patch, taken[patch], 0] = y + 0.5
                    points[patch, taken[patch], 1] = x + 0.5
    for patch in range(count):
        points[patch, 0, 0] /= max(areas[patch], 1)
        points[patch, 0, 1] /= max(areas[patch], 1)
    return points


@kernel
def _arctan2(y: float, x: float) -> float:
    """Within 0.002 radians, and several times as fast as the library's."""
    ratio = min(abs(x), abs(y)) / max(abs(x), abs(y), 1e-30)
    angle = ratio * (np.pi / 4 + (1 - ratio) * (0.2447 + 0.0663 * ratio))
    angle = np.pi / 2 - angle if abs(y) > abs(x) else angle
    return np.copysign(np.pi - angle if x < 0 else angle, y)


@kernel
def _angles(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each pair, the peak of the histogram of angles from b's contour to a's, and the angle that a covers."""
    count = len(points)
    dominant, covered = np.zeros((count, count)), np.zeros((count, count))
    counts, histogram, seen = np.empty(_BINS), np.empty(_BINS), np.empty(_POINTS)
    for a in range(count):
        for b in range(count):
            for i in range(_POINTS):  # an insertion sort, which is quick for so few
                angle = _arctan2(points[b, 0, 0] - points[a, i + 1, 0], points[a, i + 1, 1] - points[b, 0, 1])
                while i and seen[i - 1] > angle:
                    seen[i], i = seen[i - 1], i - 1
                seen[i] = angle
            gap = seen[0] + 2 * np.pi - seen[-1]
            for i in range(1, _POINTS):
                gap = max(gap, seen[i] - seen[i - 1])
            covered[a, b] = 2 * np.pi - gap
            if b >= a:
                continue
            counts[:] = 0
            for i in range(1, _POINTS + 1):
                for j in range(1 + i % 4, _POINTS + 1, 4):
                    angle = _arctan2(points[b, j, 0] - points[a, i, 0], points[a, i, 1] - points[b, j, 1])
                    counts[int(angle / (2 * np.pi) * _BINS + _BINS + 0.5) % _BINS] += 1
            histogram[:] = 0
            for centre in range(_BINS):
                for offset in range(-3, 4):
                    histogram[centre] += (4 - abs(offset)) * counts[(centre + offset) % _BINS]
            dominant[a, b] = histogram.argmax() * 2 * np.pi / _BINS
            dominant[b, a] = dominant[a, b] + np.pi
    return dominant, covered
