"""Mean-field inference in a fully connected CRF (Krähenbühl and Koltun, 2011), one fused pass over the rows a step."""

import numpy as np

from .kernels import LANES, kernel, load, spread, store, total
from .lattice import CORNERS, Band, Lattice
from .smoothness import Smoothness, blur_row, smoothness
from .threads import chunks

FLOOR = 1e-8
MAX_WEIGHT = 30.0


class MeanField:
    """One picture's marginals. Between steps, only their sums on the lattice's vertices and in the cells are read."""

    def __init__(
        self,
        image: np.ndarray,
        probabilities: np.ndarray,
        sigma: float,
        colour_sigma: float,
        smoothness_sigma: float,
        smoothness_weight: float,
    ) -> None:
        self._unary = np.ascontiguousarray(probabilities, np.float32)
        self._labels = probabilities.shape[2]
        self._smooth = smoothness(image.shape, smoothness_sigma, smoothness_weight)
        self._lattice = Lattice(np.ascontiguousarray(image), sigma, colour_sigma, self._smooth.side)
        grid = len(self._smooth.rows.norm), len(self._smooth.columns.norm), -(-self._labels // LANES) * LANES
        self._old, self._new = np.empty((2, *grid), np.float32)
        self.marginals = np.empty_like(self._unary)  # each step overwrites it
        self._sweep(None, np.zeros(self._labels), self.marginals[:0])

    @property
    def areas(self) -> np.ndarray:
        """(L,): the mean of the marginals."""
        sums = self._old.sum(0).sum(0)[: self._labels]
        return sums / sums.sum()

    def step(
        self, affinity: np.ndarray | float, bias: np.ndarray | None = None, record: bool = False
    ) -> np.ndarray | None:
        """Update all pixels: Q ∝ unary · exp(bias + smoothness + filtered Q @ affinity).

        The affinity is (L, L): the appearance kernel's weight × (1 − μ). For a Potts penalty the weight alone will do.
        With `record`, return the pixels' pairwise messages.
        """
        values, labels = self._lattice.blur(self._splats), self._labels
        if isinstance(affinity, np.ndarray):
            values = values @ np.pad(affinity.astype(np.float32), (0, values.shape[1] - labels))
        else:  # and no BLAS threads wake up to compete with ours
            values *= np.float32(affinity)
        messages = np.empty_like(self.marginals if record else self.marginals[:0])
        self._sweep(values, np.zeros(labels) if bias is None else bias - bias.max(), messages)
        return messages if record else None

    def _sweep(self, values: np.ndarray | None, bias: np.ndarray, messages: np.ndarray) -> None:
        factor = np.zeros(self._old.shape[2], np.float32)
        factor[: self._labels] = np.exp(np.maximum(bias, -MAX_WEIGHT))

        def sweep(band: Band) -> np.ndarray:
            own = np.empty((0, len(factor)), np.float32) if values is None else values.take(band.vertices, axis=0)
            return _sweep(band, own, self._smooth, self._old, self._new, self._unary, factor, self.marginals, messages)

        self._splats = chunks(sweep, self._lattice.bands)
        self._old, self._new = self._new, self._old


def dense_crf(
    image: np.ndarray,
    probabilities: np.ndarray,
    iterations: int = 5,
    *,
    smoothness_sigma: float = 3,
    smoothness_weight: float = 3,
    appearance_sigma: float = 80,
    colour_sigma: float = 13,
    appearance_weight: float = 10,
) -> np.ndarray:
    """The conventional dense CRF with a Potts penalty: HxWx3 uint8 and HxWxL probabilities → HxWxL marginals.

    Spatial sigmas are in pixels and the colour sigma in levels of 255. Both kernels are symmetrically normalised.
    """
    image, probabilities = np.asarray(image), np.asarray(probabilities)
    if image.ndim != 3 or image.shape[2] != 3 or image.dtype != np.uint8:
        raise ValueError(f"image must be HxWx3 uint8, not {image.shape} {image.dtype}")
    if probabilities.ndim != 3 or probabilities.shape[:2] != image.shape[:2] or not probabilities.size:
        raise ValueError(f"probabilities must be {image.shape[0]}x{image.shape[1]}xL, not {probabilities.shape}")
    if not all(
        chunks(lambda part: not part.size or 0 <= part.min() <= part.max() <= 1.001, np.array_split(probabilities, 2))
    ):
        raise ValueError("probabilities must lie between 0 and 1")
    if min(smoothness_sigma, appearance_sigma, colour_sigma) <= 0:
        raise ValueError("every sigma must be positive")
    if min(smoothness_weight, appearance_weight) < 0 or smoothness_weight + appearance_weight > MAX_WEIGHT:
        raise ValueError(f"the weights must not be negative, and may add up to {MAX_WEIGHT:g} at most")
    field = MeanField(image, probabilities, appearance_sigma, colour_sigma, smoothness_sigma, smoothness_weight)
    for _ in range(iterations):
        field.step(appearance_weight)
    return field.marginals


@kernel
def _sweep(
    band: Band, values: np.ndarray, smooth: Smoothness, old: np.ndarray, new: np.ndarray, unary: np.ndarray,
    factor: np.ndarray, marginals: np.ndarray, record: np.ndarray,
) -> np.ndarray:  # fmt: skip
    """Update a band's marginals from the `values` of its vertices (none at the start) and the `old` cells.

    Their sums go into the `new` cells, and those on the vertices are returned. The rows of scratch are a vector too
    long, since the last lanes of a pixel reach into the next.
    """
    f, (_, width, labels), (rows, columns, padded) = np.float32, unary.shape, old.shape
    size, splat = width * labels, np.zeros((band.vertices.size, padded), f)
    scores = np.zeros(size + LANES, f)
    scales = np.empty(width, f)
    updated = np.empty(size + LANES, f)
    line = np.zeros((columns + smooth.taps.size) * padded, f)
    above, below, near, reached = line.copy(), line.copy(), line.copy(), -2
    new[band.top // smooth.side : -(-band.bottom // smooth.side)] = 0
    for y in range(band.top, band.bottom):
        corners, weights = band.corners[y - band.top], band.weights[y - band.top]
        if values.size:
            for row in range(max(reached + 1, smooth.rows.before[y]), smooth.rows.before[y] + 2):
                above, below, reached = below, above, row
                blur_row(old, min(row, rows - 1), smooth, line, below)
            for i in range(columns * padded):
                near[i] = above[i] + smooth.rows.onward[y] * (below[i] - above[i])
            _slice(corners, weights, values, near, smooth, labels, scores)
            if record.size:
                _copy(scores, record[y].reshape(size))
        given = unary[y].reshape(size)
        for i in range(size):
            scores[i] = _exp(scores[i] if values.size else f(0)) * max(given[i], f(FLOOR))
        for x in range(width):
            mass = spread(0)
            for lane in range(0, padded, LANES):
                mass = mass + load(scores, x * labels + lane) * load(factor, lane)
            scales[x] = f(1) / total(mass)
        cells = new[y // smooth.side]
        _splat(scores, factor, scales, labels, corners, weights, smooth.columns.own, updated, splat, cells)
        _copy(updated, marginals[y].reshape(size))
    return splat


@kernel
def _slice(
    corners: np.ndarray, weights: np.ndarray, values: np.ndarray, near: np.ndarray, smooth: Smoothness, labels: int,
    messages: np.ndarray,
) -> None:  # fmt: skip
    """A row's messages: each pixel interpolates between its two cells, and between its six vertices."""
    padded = values.shape[1]
    for lane in range(padded - LANES, -1, -LANES):  # the last lanes first, so that what they spill is written over
        for x in range(len(corners)):
            cell, onward = smooth.columns.before[x] * padded, smooth.columns.onward[x]
            message = spread(np.float32(1) - onward) * load(near, cell + lane)
            message = message + spread(onward) * load(near, cell + padded + lane)
            for corner in range(CORNERS):
                message = message + spread(weights[x, corner]) * load(values, corners[x, corner] * padded + lane)
            store(messages, x * labels + lane, message)


@kernel
def _splat(
    scores: np.ndarray, factor: np.ndarray, scales: np.ndarray, labels: int, corners: np.ndarray, weights: np.ndarray,
    own: np.ndarray, marginals: np.ndarray, vertices: np.ndarray, cells: np.ndarray,
) -> None:  # fmt: skip
    """Normalise a row's scores into marginals, and add each pixel's to its cell and its six vertices."""
    padded = factor.size
    for lane in range(padded - LANES, -1, -LANES):
        for x in range(len(corners)):
            cell = own[x] * padded
            q = load(scores, x * labels + lane) * load(factor, lane) * spread(scales[x])
            store(marginals, x * labels + lane, q)
            store(cells, cell + lane, load(cells, cell + lane) + q)
            for corner in range(CORNERS):
                at = corners[x, corner] * padded + lane
                store(vertices, at, load(vertices, at) + spread(weights[x, corner]) * q)


@kernel
def _exp(x: np.float32) -> np.float32:
    """2ⁿ times a short series, which vectorises. Good to 1e-4 within the clamp of ±40."""
    f = np.float32
    x = min(max(x, f(-40)), f(40))
    whole = np.floor(x * f(1.442695) + f(0.5))
    x -= whole * f(0.6931472)
    series = f(1) + x * (f(1) + x * (f(1 / 2) + x * (f(1 / 6) + x * f(1 / 24))))
    return series * np.int32((np.int32(whole) + 127) << 23).view(np.float32)


@kernel
def _copy(source: np.ndarray, target: np.ndarray) -> None:
    """numba's own assignment of slices is not vectorised."""
    for i in range(target.size):
        target[i] = source[i]
