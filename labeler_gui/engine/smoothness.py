"""The CRF's smoothness kernel: a symmetrically normalised Gaussian filter over position alone.

What it gives is smooth, so it runs on cells about σ wide: pixels are summed into them, and interpolated from them.
"""

from typing import NamedTuple

import numpy as np

from .kernels import LANES, kernel, load, spread, store


class Axis(NamedTuple):
    norm: np.ndarray  # (cells,)
    own: np.ndarray  # (pixels,) the cell that each lies in
    before: np.ndarray  # (pixels,) the cell whose centre comes last before each pixel's
    onward: np.ndarray  # (pixels,) from 0 to 1: how far the pixel lies towards the next cell's centre


class Smoothness(NamedTuple):
    side: int  # of a cell, in pixels
    taps: np.ndarray
    rows: Axis
    columns: Axis


def smoothness(shape: tuple[int, ...], sigma: float, weight: float) -> Smoothness:
    side = max(1, int(sigma))
    left = np.sqrt(sigma**2 - (side**2 - 1) / 4) / side  # summing and interpolating have already blurred a little
    radius = int(np.ceil(2.25 * left))
    taps = np.exp(-0.5 * (np.arange(-radius, radius + 1) / left) ** 2)

    def axis(length: int, gain: float) -> Axis:
        sizes = np.bincount(own := np.arange(length) // side)
        density = np.convolve(sizes, taps)[radius : radius + len(sizes)]
        onward, before = np.modf(np.clip((np.arange(length) + 0.5) / side - 0.5, 0, len(sizes) - 1))
        return Axis(np.sqrt(gain / density).astype(np.float32), own, before.astype(np.int32), onward.astype(np.float32))

    return Smoothness(side, taps.astype(np.float32), axis(shape[0], weight), axis(shape[1], 1))


@kernel
def blur_row(cells: np.ndarray, y: int, smooth: Smoothness, line: np.ndarray, out: np.ndarray) -> None:
    """Row y of the blurred (rows, columns, labels) cells. `line` is scratch, with margins of zeros."""
    (rows, columns, labels), radius = cells.shape, smooth.taps.size // 2
    size = columns * labels
    middle = line[radius * labels :]
    middle[:size] = 0
    for other in range(max(y - radius, 0), min(y + radius + 1, rows)):
        weight = smooth.taps[other - y + radius] * smooth.rows.norm[other] * smooth.rows.norm[y]
        row = cells[other].reshape(size)
        for i in range(size):
            middle[i] += weight * row[i]
    _scale(middle, smooth.columns.norm, labels)
    out[:] = 0
    for tap in range(smooth.taps.size):
        weight, shifted = smooth.taps[tap], line[tap * labels :]
        for i in range(size):
            out[i] += weight * shifted[i]
    _scale(out, smooth.columns.norm, labels)


@kernel
def _scale(row: np.ndarray, factors: np.ndarray, labels: int) -> None:
    for x in range(factors.size):
        for at in range(x * labels, (x + 1) * labels, LANES):
            store(row, at, load(row, at) * spread(factors[x]))
