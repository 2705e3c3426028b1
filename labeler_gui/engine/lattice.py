"""The permutohedral lattice (Adams, Baek and Davis, 2010): a Gaussian filter over position and colour.

Each pixel lies in a simplex of six vertices. Filtering splats the pixels' values onto the vertices, blurs along the
six lattice axes, and slices back. A vertex's five coordinates are packed into one integer, so that a step along an
axis is an addition. Bands of rows keep their own vertices and so can splat side by side.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from .kernels import LANES, kernel, load, spread, store
from .threads import chunks

CORNERS = 6
_BITS = 12  # a coordinate may overflow into the next; two vertices then share a key only 4,096 steps apart
_ONES = sum(1 << (_BITS * axis) for axis in range(5))
_EMPTY = np.iinfo(np.int64).min
_BAND_PIXELS = 150_000


class Band(NamedTuple):
    """Some rows of the picture, and where they lie in the lattice."""

    top: int
    bottom: int
    corners: np.ndarray  # (rows, width, 6) indices into `vertices`
    weights: np.ndarray  # the same shape: barycentric weight × symmetric normalisation
    vertices: np.ndarray  # the lattice's index of each vertex that this band touches


class Lattice:
    """σ is in pixels. Each band starts at a multiple of `rows`."""

    def __init__(self, image: np.ndarray, sigma: float, colour_sigma: float, rows: int = 1) -> None:
        height, width = image.shape[:2]
        count = 2 * -(-height * width // (2 * _BAND_PIXELS))
        spans = list(pairwise([*range(0, height, rows * -(-height // (rows * count))), height]))
        corners = np.empty((height, width, CORNERS), np.int32)
        weights = np.empty((height, width, CORNERS), np.float32)

        def locate(span: tuple[int, int]) -> np.ndarray:
            own = slice(*span)
            return _locate(image[own], span[0], float(sigma), float(colour_sigma), corners[own], weights[own])

        located = chunks(locate, spans)
        keys, places = np.unique(np.concatenate(located), return_inverse=True)
        self.bands = [
            Band(top, bottom, corners[top:bottom], weights[top:bottom], vertices)
            for (top, bottom), vertices in zip(spans, np.split(places, np.cumsum([*map(len, located)])), strict=False)
        ]
        self._neighbours = _neighbours(keys)
        density = self.blur(chunks(_mass, self.bands))[:, 0]
        chunks(lambda band: _normalise(band, density[band.vertices]), self.bands)

    def blur(self, splats: Sequence[np.ndarray]) -> np.ndarray:
        """Sum each band's (vertices, labels) splat and blur it over the whole lattice."""
        values = np.zeros((self._neighbours.shape[1] + 1, splats[0].shape[1]), np.float32)
        for band, splat in zip(self.bands, splats, strict=True):
            _scatter(values, band.vertices, splat)
        return _blur(values, self._neighbours)


@kernel
def _slot(table: np.ndarray, key: np.int64) -> np.int64:
    """Where a key is, or belongs, in an open-addressed table whose size is a power of two."""
    slot = ((key * 0x5851F42D4C957F2D) >> 36) & (table.size - 1)
    while table[slot] != key and table[slot] != _EMPTY:
        slot = (slot + 1) & (table.size - 1)
    return slot


@kernel
def _index(keys: np.ndarray, room: int) -> tuple[np.ndarray, np.ndarray]:
    """A table of the keys that stays under half full with `room` of them, and each slot's position in `keys`."""
    size = 1024
    while size < 2 * room:
        size *= 2
    table, positions = np.full(size, _EMPTY), np.empty(size, np.int32)
    for position in range(keys.size):
        slot = _slot(table, keys[position])
        table[slot], positions[slot] = keys[position], position
    return table, positions


@kernel
def _elevate(row: np.ndarray, y: int, sigma: float, colour_sigma: float, offset: np.ndarray, base: np.ndarray) -> None:
    """Lift a row onto the lattice's plane, as the nearest multiple of six (`base`) plus an `offset`, in sixes."""
    f, width = np.float32, row.shape[0]
    offset[0, :] = 0
    for axis in range(4, -1, -1):
        scale = f(np.sqrt(2 / 3 / ((axis + 1) * (axis + 2))) / (sigma if axis < 2 else colour_sigma))
        for x in range(width):
            feature = scale * f(x if axis == 0 else y if axis == 1 else row[x, axis - 2])
            offset[axis + 1, x] = offset[0, x] - f(axis + 1) * feature
            offset[0, x] += feature
    for axis in range(CORNERS):
        for x in range(width):
            nearest = np.floor(offset[axis, x] + f(0.5))
            base[axis, x] = np.int32(nearest)
            offset[axis, x] -= nearest


@kernel
def _rank(offset: np.ndarray, base: np.ndarray, rank: np.ndarray) -> None:
    """Order each pixel's offsets, and move its base back onto the plane. The order names the simplex."""
    i32, width = np.int32, offset.shape[1]
    for i in range(CORNERS):
        for x in range(width):
            rank[i, x] = base[0, x] + base[1, x] + base[2, x] + base[3, x] + base[4, x] + base[5, x]
    for i in range(CORNERS):
        for j in range(i + 1, CORNERS):
            for x in range(width):
                smaller = i32(offset[i, x] < offset[j, x])
                rank[i, x] += smaller
                rank[j, x] += i32(1) - smaller
    for i in range(CORNERS):
        for x in range(width):
            shift = i32(rank[i, x] < 0) - i32(rank[i, x] >= CORNERS)
            rank[i, x] += shift * CORNERS
            base[i, x] += shift
            offset[i, x] -= np.float32(shift)


@kernel
def _locate(
    image: np.ndarray, top: int, sigma: float, colour_sigma: float, corners: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """Fill in each pixel's corners and barycentric weights, and return the keys of the vertices that they index."""
    height, width = image.shape[:2]
    keys, count = np.empty(corners.size, np.int64), 0
    table, positions = _index(keys[:0], 0)
    offset = np.empty((CORNERS, width), np.float32)
    base, rank = np.empty((CORNERS, width), np.int32), np.empty((CORNERS, width), np.int32)
    ordered, steps = np.empty(CORNERS, np.float32), np.empty(CORNERS, np.int64)
    for y in range(height):
        if 2 * (count + CORNERS * width) > table.size:
            table, positions = _index(keys[:count], 2 * count + CORNERS * width)
        _elevate(image[y], top + y, sigma, colour_sigma, offset, base)
        _rank(offset, base, rank)
        for x in range(width):
            key = np.int64(0)
            for axis in range(CORNERS):
                place = np.uint32(5 - rank[axis, x])
                unit = CORNERS << (_BITS * axis) if axis < 5 else 0
                ordered[place], steps[place] = offset[axis, x], _ONES - unit
                key += np.int64(base[axis, x]) * unit
            previous = ordered[5] - np.float32(1)
            for corner in range(CORNERS):
                slot = _slot(table, key)
                if table[slot] == _EMPTY:
                    table[slot], positions[slot], keys[count] = key, count, key
                    count += 1
                corners[y, x, corner] = positions[slot]
                weights[y, x, corner] = ordered[corner] - previous
                previous = ordered[corner]
                key += steps[corner]
    return keys[:count].copy()


@kernel
def _neighbours(keys: np.ndarray) -> np.ndarray:
    """(6, vertices, 2): the vertices on either side along each axis. One past the last stands for none."""
    neighbours = np.full((CORNERS, keys.size, 2), keys.size, np.int32)
    for axis in range(CORNERS):
        step, vertex, other = (CORNERS << (_BITS * axis) if axis < 5 else 0) - _ONES, 0, 0
        while vertex < keys.size and other < keys.size:  # the keys are sorted, so one merge finds every pair
            wanted, found = keys[vertex] + step, keys[other]
            if wanted == found:
                neighbours[axis, vertex, 0], neighbours[axis, other, 1] = other, vertex
            vertex, other = vertex + (wanted <= found), other + (wanted >= found)
    return neighbours


@kernel
def _blur(values: np.ndarray, neighbours: np.ndarray) -> np.ndarray:
    labels, blurred = values.shape[1], np.empty_like(values)
    blurred[-1] = 0
    for axis in range(CORNERS):
        for lane in range(0, labels, LANES):
            for vertex in range(neighbours.shape[1]):
                left = load(values, neighbours[axis, vertex, 0] * labels + lane)
                right = load(values, neighbours[axis, vertex, 1] * labels + lane)
                own = vertex * labels + lane
                store(blurred, own, load(values, own) + spread(0.5) * (left + right))
        values, blurred = blurred, values
    return values


@kernel
def _scatter(values: np.ndarray, vertices: np.ndarray, splat: np.ndarray) -> None:
    labels = values.shape[1]
    for lane in range(0, labels, LANES):
        for i in range(vertices.size):
            at = vertices[i] * labels + lane
            store(values, at, load(values, at) + load(splat, i * labels + lane))


@kernel
def _mass(band: Band) -> np.ndarray:
    """The splat of a picture of ones, in the first lane."""
    mass = np.zeros((band.vertices.size, LANES), np.float32)
    corners, weights = band.corners.ravel(), band.weights.ravel()
    for i in range(corners.size):
        mass[np.uint32(corners[i]), 0] += weights[i]
    return mass


@kernel
def _normalise(band: Band, density: np.ndarray) -> None:
    """Divide each pixel's weights by the root of its density, once for the splat and once for the slice."""
    corners, weights = band.corners.reshape(-1, CORNERS), band.weights.reshape(-1, CORNERS)
    for pixel in range(len(corners)):
        own = np.float32(1e-20)
        for corner in range(CORNERS):
            own += weights[pixel, corner] * density[np.uint32(corners[pixel, corner])]
        scale = np.float32(1) / np.sqrt(own)
        for corner in range(CORNERS):
            weights[pixel, corner] *= scale
