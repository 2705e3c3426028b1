"""The permutohedral lattice (Adams, Baek and Davis, 2010): a Gaussian filter over position and colour.

Each pixel lies in a simplex of six vertices. Filtering splats the pixels' values onto the vertices, blurs along the
six lattice axes, and slices back. A vertex's five coordinates are packed into one integer, so that a step along an
axis is an addition. Bands of rows keep their own vertices and so can splat side by side.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from .simd import LANES, add_scaled, kernel
from .threads import chunks

CORNERS = 6
_BITS = 12  # a coordinate may overflow into the next; two vertices then share a key only 4,096 steps apart
_ONES = sum(1 << (_BITS * axis) for axis in range(5))
_KERNEL_SHIFT = 61
_EMPTY = np.iinfo(np.int64).min
_BAND_PIXELS = 150_000


@dataclass(frozen=True)
class Band:
    """Some rows of the picture, and where they lie in the lattice."""

    top: int
    bottom: int
    corners: np.ndarray  # (pixels, 6 × kernels) indices into `vertices`
    weights: np.ndarray  # the same shape: barycentric weight × symmetric normalisation
    vertices: np.ndarray  # the lattice's index of each vertex that this band touches


class Lattice:
    """One lattice for each spatial σ (in pixels), all with one colour σ, held as a single set of vertices."""

    def __init__(self, image: np.ndarray, sigmas: Sequence[float], colour_sigma: float) -> None:
        height, width = image.shape[:2]
        edges = np.linspace(0, height, min(height, 2 * -(-height * width // (2 * _BAND_PIXELS))) + 1).astype(int)
        rows = list(pairwise(edges.tolist()))
        spatial = np.asarray(sigmas, np.float32)
        located = chunks(lambda r: _locate(image[r[0] : r[1]], r[0], spatial, np.float32(colour_sigma)), rows)
        keys, places = np.unique(np.concatenate([band_keys for _, _, band_keys in located]), return_inverse=True)
        vertices = np.split(places, np.cumsum([len(band_keys) for _, _, band_keys in located]))
        self.bands = [Band(*span, *band[:2], own) for span, band, own in zip(rows, located, vertices, strict=False)]
        self._neighbours = _neighbours(keys)
        starts = np.searchsorted(keys, (np.arange(len(sigmas) + 1) << _KERNEL_SHIFT) - (1 << (_KERNEL_SHIFT - 1)))
        self.kernels = [slice(start, stop) for start, stop in pairwise(starts)]
        mass = np.zeros((len(keys) + 1, LANES), np.float32)
        for band in self.bands:
            mass[band.vertices, 0] += _mass(band.corners, band.weights, len(band.vertices))
        density = _blur(mass, self._neighbours)[:, 0]
        chunks(lambda band: _normalise(band.corners, band.weights, density[band.vertices]), self.bands)

    def blur(self, splats: Sequence[np.ndarray]) -> np.ndarray:
        """Sum each band's (vertices, labels) splat and blur it over the whole lattice."""
        values = np.zeros((self._neighbours.shape[1] + 1, splats[0].shape[1]), np.float32)
        for band, splat in zip(self.bands, splats, strict=True):
            _scatter(values, band.vertices, splat)
        return _blur(values, self._neighbours)


@kernel
def _slot(table: np.ndarray, key: int) -> int:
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
def _elevate(
    row: np.ndarray, y: int, sigma: float, colour_sigma: np.float32, offset: np.ndarray, base: np.ndarray
) -> None:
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
    image: np.ndarray, top: int, sigmas: np.ndarray, colour_sigma: np.float32
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each pixel's corners and barycentric weights, and the keys of the vertices that they index."""
    height, width = image.shape[:2]
    corners = np.empty((height * width, CORNERS * sigmas.size), np.int32)
    weights = np.empty(corners.shape, np.float32)
    keys, count = np.empty(corners.size, np.int64), 0
    table, positions = _index(keys[:0], 0)
    offset = np.empty((CORNERS, width), np.float32)
    base, rank = np.empty((CORNERS, width), np.int32), np.empty((CORNERS, width), np.int32)
    ordered, steps = np.empty(CORNERS, np.float32), np.empty(CORNERS, np.int64)
    for y in range(height):
        for k in range(sigmas.size):
            if 2 * (count + CORNERS * width) > table.size:
                table, positions = _index(keys[:count], 2 * count + CORNERS * width)
            _elevate(image[y], top + y, sigmas[k], colour_sigma, offset, base)
            _rank(offset, base, rank)
            for x in range(width):
                key = k << _KERNEL_SHIFT
                for axis in range(CORNERS):
                    place = np.uint32(5 - rank[axis, x])
                    unit = CORNERS << (_BITS * axis) if axis < 5 else 0
                    ordered[place], steps[place] = offset[axis, x], _ONES - unit
                    key += base[axis, x] * unit
                pixel, previous = y * width + x, ordered[5] - np.float32(1)
                for corner in range(CORNERS):
                    slot = _slot(table, key)
                    if table[slot] == _EMPTY:
                        table[slot], positions[slot], keys[count] = key, count, key
                        count += 1
                    corners[pixel, k * CORNERS + corner] = positions[slot]
                    weights[pixel, k * CORNERS + corner] = ordered[corner] - previous
                    previous = ordered[corner]
                    key += steps[corner]
    return corners, weights, keys[:count].copy()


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
    labels, half = values.shape[1], np.float32(0.5)
    for axis in range(CORNERS):
        blurred = values.copy()
        for vertex in range(neighbours.shape[1]):
            for lane in range(0, labels, LANES):
                for side in range(2):
                    add_scaled(
                        blurred, vertex * labels + lane, half, values, neighbours[axis, vertex, side] * labels + lane
                    )
        values = blurred
    return values


@kernel
def _scatter(values: np.ndarray, vertices: np.ndarray, splat: np.ndarray) -> None:
    labels = values.shape[1]
    for i in range(vertices.size):
        for lane in range(0, labels, LANES):
            add_scaled(values, vertices[i] * labels + lane, np.float32(1), splat, i * labels + lane)


@kernel
def _mass(corners: np.ndarray, weights: np.ndarray, vertices: int) -> np.ndarray:
    mass = np.zeros(vertices, np.float32)
    for pixel in range(corners.shape[0]):
        for corner in range(corners.shape[1]):
            mass[np.uint32(corners[pixel, corner])] += weights[pixel, corner]
    return mass


@kernel
def _normalise(corners: np.ndarray, weights: np.ndarray, density: np.ndarray) -> None:
    """Divide each pixel's weights by the root of its density, once for the splat and once for the slice."""
    for pixel in range(corners.shape[0]):
        for first in range(0, corners.shape[1], CORNERS):
            total = np.float32(1e-20)
            for corner in range(CORNERS):
                total += weights[pixel, first + corner] * density[np.uint32(corners[pixel, first + corner])]
            scale = np.float32(1) / np.sqrt(total)
            for corner in range(CORNERS):
                weights[pixel, first + corner] *= scale
