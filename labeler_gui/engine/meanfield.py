"""Mean-field inference in a fully connected CRF (Krähenbühl and Koltun, 2011), one fused pass over the rows a step."""

from collections.abc import Sequence

import numpy as np

from .lattice import CORNERS, Band, Lattice
from .simd import LANES, add_scaled, exponentiate, kernel
from .threads import chunks

FLOOR = 1e-8
MAX_WEIGHT = 30.0


class MeanField:
    """One picture's marginals. Appearance kernels run on the lattice, and smoothness as a separable filter."""

    def __init__(
        self,
        image: np.ndarray,
        probabilities: np.ndarray,
        sigmas: Sequence[float],
        colour_sigma: float,
        smoothness_sigma: float,
        smoothness_weight: float,
    ) -> None:
        height, width, self._labels = probabilities.shape
        padded = -(-self._labels // LANES) * LANES
        self._unary = np.ascontiguousarray(probabilities, np.float32)
        self._lattice = Lattice(np.ascontiguousarray(image), sigmas, colour_sigma)
        radius = int(np.ceil(2.3 * smoothness_sigma))
        self._taps = np.exp(-0.5 * (np.arange(-radius, radius + 1) / smoothness_sigma) ** 2).astype(np.float32)
        self._row_norm = self._edge_norm(height) * np.float32(np.sqrt(smoothness_weight))
        self._column_norm = np.repeat(self._edge_norm(width), padded)
        self._old, self._new = np.empty((2, height, width, padded), np.float32)
        self._sweep(None, np.zeros(padded, np.float32), None)

    @property
    def marginals(self) -> np.ndarray:
        """(H, W, L), as a view that the step after next overwrites."""
        return self._old[..., : self._labels]

    def step(
        self, affinities: Sequence[np.ndarray | float], bias: np.ndarray | None = None, record: bool = False
    ) -> np.ndarray | None:
        """Update all pixels: Q ∝ unary · exp(bias + smoothness + Σ over kernels of filtered Q @ affinity).

        An affinity is (L, L): the kernel's weight × (1 − μ). For a Potts penalty the weight alone will do.
        With `record`, return the pixels' pairwise messages.
        """
        values, labels = self._lattice.blur(self._splats), self._labels
        for vertices, affinity in zip(self._lattice.kernels, affinities, strict=True):
            if isinstance(affinity, np.ndarray):
                values[vertices, :labels] = values[vertices, :labels] @ affinity.astype(np.float32)
            else:  # and no BLAS threads wake up to compete with ours
                values[vertices] *= np.float32(affinity)
        padded_bias = np.zeros(values.shape[1], np.float32)
        padded_bias[:labels] = 0 if bias is None else bias - bias.max()
        messages = np.empty_like(self._old) if record else None
        self._sweep(values, padded_bias, messages)
        return None if messages is None else messages[..., :labels]

    def _edge_norm(self, length: int) -> np.ndarray:
        radius = len(self._taps) // 2
        return (np.convolve(np.ones(length), self._taps)[radius : radius + length] ** -0.5).astype(np.float32)

    def _sweep(self, values: np.ndarray | None, bias: np.ndarray, messages: np.ndarray | None) -> None:
        factor = np.exp(np.maximum(bias, -MAX_WEIGHT))
        record = self._old[:0] if messages is None else messages

        def sweep(band: Band) -> tuple[np.ndarray, np.ndarray]:
            local = np.empty((0, len(bias)), np.float32) if values is None else values.take(band.vertices, axis=0)
            return _sweep(
                self._unary, factor, self._old, self._new, record, band.top, band.bottom, band.corners, band.weights,
                len(band.vertices), local, self._taps, self._row_norm, self._column_norm,
            )  # fmt: skip

        self._splats, totals = zip(*chunks(sweep, self._lattice.bands), strict=True)
        self._old, self._new = self._new, self._old
        self.areas: np.ndarray = np.sum(totals, axis=0)[: self._labels] / (self._old.shape[0] * self._old.shape[1])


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
    field = MeanField(image, probabilities, [appearance_sigma], colour_sigma, smoothness_sigma, smoothness_weight)
    for _ in range(iterations):
        field.step([appearance_weight])
    return field.marginals


@kernel
def _smooth(
    q: np.ndarray,
    y: int,
    taps: np.ndarray,
    row_norm: np.ndarray,
    column_norm: np.ndarray,
    line: np.ndarray,
    out: np.ndarray,
) -> None:
    """Row y of the normalised Gaussian blur of q. `line` is scratch, with a margin of zeros on either side."""
    radius, labels, size = taps.size // 2, q.shape[2], out.size
    middle = line[radius * labels : radius * labels + size]
    middle[:] = 0
    for other in range(max(y - radius, 0), min(y + radius + 1, q.shape[0])):
        weight, row = taps[other - y + radius] * row_norm[other] * row_norm[y], q[other].reshape(size)
        for i in range(size):
            middle[i] += weight * row[i]
    for i in range(size):
        middle[i] *= column_norm[i]
        out[i] = middle[i]
    for tap in range(radius):
        weight, left, right = taps[tap], line[tap * labels :], line[(2 * radius - tap) * labels :]
        for i in range(size):
            out[i] += weight * (left[i] + right[i])
    for i in range(size):
        out[i] *= column_norm[i]


@kernel
def _sweep(
    unary: np.ndarray, factor: np.ndarray, old: np.ndarray, new: np.ndarray, record: np.ndarray, top: int, bottom: int,
    corners: np.ndarray, weights: np.ndarray, vertices: int, values: np.ndarray, taps: np.ndarray,
    row_norm: np.ndarray, column_norm: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:  # fmt: skip
    """Slice `values` (none at the start), update a band's marginals and splat them. Also return their sum."""
    f, (_, width, padded), labels = np.float32, old.shape, unary.shape[2]
    size = width * padded
    splat, totals = np.zeros((vertices, padded), f), np.zeros(size, f)
    line, message = np.zeros(size + taps.size * padded, f), np.empty(size, f)
    prior, factors, pixel = np.zeros(size, f), np.zeros(size, f), np.empty(LANES, f)
    for x in range(width):
        for label in range(labels):
            factors[x * padded + label] = factor[label]
    for y in range(top, bottom):
        first = (y - top) * width
        if values.size:
            _smooth(old, y, taps, row_norm, column_norm, line, message)
            for start in range(0, corners.shape[1], CORNERS):
                for x in range(width):
                    for lane in range(0, padded, LANES):
                        for c in range(CORNERS):
                            vertex, weight = corners[first + x, start + c], weights[first + x, start + c]
                            add_scaled(message, x * padded + lane, weight, values, vertex * padded + lane)
            if record.size:
                record[y].reshape(size)[:] = message
            exponentiate(message)
        else:
            message[:] = 1
        given, row = unary[y].reshape(width * labels), new[y].reshape(size)
        for label in range(labels):
            for x in range(width):
                prior[np.uint64(x * padded + label)] = given[np.uint64(x * labels + label)]
        for i in range(size):
            message[i] *= max(prior[i], f(FLOOR)) * factors[i]
            row[i] = 0
        for x in range(width):
            pixel[0] = pixel[1] = pixel[2] = pixel[3] = 0
            for lane in range(0, padded, LANES):
                add_scaled(pixel, 0, f(1), message, x * padded + lane)
            scale = f(1) / (pixel[0] + pixel[1] + pixel[2] + pixel[3])
            for lane in range(0, padded, LANES):
                add_scaled(row, x * padded + lane, scale, message, x * padded + lane)
        for start in range(0, corners.shape[1], CORNERS):
            for x in range(width):
                for lane in range(0, padded, LANES):
                    for c in range(CORNERS):
                        vertex, weight = corners[first + x, start + c], weights[first + x, start + c]
                        add_scaled(splat, vertex * padded + lane, weight, row, x * padded + lane)
        for i in range(size):
            totals[i] += row[i]
    areas = np.zeros(padded)
    for i in range(size):
        areas[i % padded] += totals[i]
    return splat, areas
