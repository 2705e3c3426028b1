"""Between masks and shapes: connected regions, polygons that keep their holes, and filled polygons."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from .exchange import Shape


class Region(NamedTuple):
    left: int
    top: int
    bitmap: np.ndarray

    @property
    def box(self) -> tuple[slice, slice]:
        return np.s_[self.top : self.top + self.bitmap.shape[0], self.left : self.left + self.bitmap.shape[1]]


def present(mask: np.ndarray) -> list[int]:
    return np.flatnonzero(pixel_counts(mask)).tolist()


def pixel_counts(mask: np.ndarray) -> np.ndarray:
    """(256,) for a uint8 mask."""
    from PIL import Image

    return np.array(Image.fromarray(mask).histogram())


def cropped(pixels: np.ndarray, left: int = 0, top: int = 0) -> Region:
    """The smallest box around some pixels."""
    import cv2

    x, y, width, height = cv2.boundingRect(np.ascontiguousarray(pixels).view(np.uint8))
    return Region(left + x, top + y, pixels[y : y + height, x : x + width])


def regions(pixels: np.ndarray) -> Iterator[Region]:
    """The parts that are connected, by a corner too."""
    import cv2

    left, top, pixels = cropped(pixels)
    _, parts, boxes, _ = cv2.connectedComponentsWithStats(pixels.astype(np.uint8), connectivity=8)
    for index, (x, y, width, height, _) in enumerate(boxes[1:].tolist(), 1):
        yield Region(left + x, top + y, parts[y : y + height, x : x + width] == index)


def outline(region: Region) -> np.ndarray:
    """(n, 2) as (x, y): one polygon through the centres of a region's border pixels, with a bridge to each hole.

    A bridge runs left from its hole to the next border, so it lies within the region and adds nothing to it.
    """
    import cv2

    padded = np.pad(region.bitmap, 1).astype(np.uint8)
    contours, family = cv2.findContours(padded, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_NONE)
    ranked = sorted(
        zip(contours, family[0, :, 3], strict=True), key=lambda pair: (pair[1] >= 0, pair[0][:, 0, 0].min())
    )
    rings = [list(map(tuple, np.roll(ring[:, 0], -ring[:, 0, 0].argmin(), 0).tolist())) for ring, _ in ranked]
    owner: dict[tuple[int, ...], tuple[int, int]] = {}
    bridges = defaultdict(list)
    for index, ring in enumerate(rings):
        if index:
            x, y = ring[0]
            bridges[owner[int(np.flatnonzero(padded[y, :x] == 0)[-1]) + 1, y]].append(index)
        owner.update((point, (index, place)) for place, point in enumerate(ring))
    points, pending = [], [(0, 0)]
    while pending:
        index, place = pending.pop()
        points.append(rings[index][place % len(rings[index])])
        if holes := bridges.get((index, place)):
            pending += [(index, place), (holes.pop(), 0)]
        elif place < len(rings[index]):
            pending.append((index, place + 1))
    path = np.array(points[:-1])
    corners = path[(path - np.roll(path, 1, 0) != np.roll(path, -1, 0) - path).any(1)]
    corners = corners if len(corners) else path[:1]
    return np.resize(corners, (max(3, len(corners)), 2)) + np.array([region.left - 1, region.top - 1])


def filled(points: np.ndarray, shape: Shape) -> Region:
    """The pixels whose centres lie inside a polygon of (x, y) points, where the first pixel spans from 0 to 1."""
    left, top = np.clip(np.floor(points.min(0)), 0, shape[::-1]).astype(int).tolist()
    right, bottom = np.clip(np.ceil(points.max(0)), 0, shape[::-1]).astype(int).tolist()
    crossings = np.zeros((bottom - top, right - left + 1), np.uint8)
    for (x0, y0), (x1, y1) in zip(points.tolist(), np.roll(points, -1, 0).tolist(), strict=True):
        rows = np.arange(max(top, np.ceil(min(y0, y1) - 0.5)), min(bottom, np.ceil(max(y0, y1) - 0.5))).astype(int)
        columns = np.ceil(x0 + (rows + 0.5 - y0) * (x1 - x0) / (y1 - y0 or 1) - 0.5)
        crossings[rows - top, np.clip(columns, left, right).astype(int) - left] ^= 1
    return Region(left, top, np.bitwise_xor.accumulate(crossings, axis=1)[:, :-1].astype(bool))
