"""Smart clicks and scribbles, as observations in a Gaussian process over the cells."""

from collections.abc import Sequence

import cv2
import numpy as np

from .arrays import unit
from .features import Features
from .subject import Touch

_MARGIN = 5.0  # the lead in logits that a touched cell's label should have
_APPEARANCE, _COLOUR, _NEAR, _REACH, _FAR_SHARE = 3.0, 0.05, 0.25, 0.06, 0.3
_PATCH, _CENTRE, _LOCAL, _LC = 0.0, 0.5, 0.15, 0.2
_NOISE = 0.02
_MOST_CELLS = 400


def touch_term(touches: Sequence[Touch], logits: np.ndarray, labels: np.ndarray, features: Features) -> np.ndarray:
    """(cells, labels): the smoothest change to the logits under which each touched cell has its label."""
    grid = features.description.grid
    touched = np.full(grid, -1, np.int32)
    draw(touched, touches, labels, 1)
    cells = np.flatnonzero(touched >= 0)
    if not len(cells):
        return np.zeros_like(logits)
    cells = cells[np.linspace(0, len(cells) - 1, min(len(cells), _MOST_CELLS)).astype(int)]
    wanted = np.eye(len(labels), dtype=bool)[touched.ravel()[cells]]
    own = logits[cells][wanted][:, None]
    excess = np.where(wanted, 0, np.maximum(logits[cells] - own + _MARGIN, 0))
    rise = excess.max(1, keepdims=True) / 2  # the label rises by half of the gap, and its rivals fall by the rest
    change = np.where(wanted, rise, -np.maximum(excess - rise, 0))
    covariance = _kernel(features, cells)
    return (covariance @ np.linalg.solve(covariance[cells] + _NOISE * np.eye(len(cells)), change)).astype(np.float32)


def draw(canvas: np.ndarray, touches: Sequence[Touch], labels: np.ndarray, thickness: int) -> None:
    """Draw each touch with the column of its label, later ones on top."""
    for touch in touches:
        points = np.minimum(touch.points * canvas.shape, np.array(canvas.shape) - 1).astype(np.int32)[:, ::-1]
        cv2.polylines(
            canvas, [np.vstack([points[:1], points])], False, int(np.flatnonzero(labels == touch.label)[0]), thickness
        )


def _kernel(features: Features, cells: np.ndarray) -> np.ndarray:
    """(all cells, these cells): alike in features and colour, and more so when close by."""
    description = features.description
    vectors = features.cells + _PATCH * description.cover @ features.patches
    vectors = unit(vectors - _CENTRE * vectors.mean(0))
    places = np.indices(description.grid).reshape(2, -1).T / max(description.grid)
    colours = description.texture.reshape(len(vectors), -1)[:, :3].astype(np.float32)
    distance, contrast = (((x[:, None] - x[cells]) ** 2).sum(2) for x in (places, colours))
    alike = np.exp(_APPEARANCE * (vectors @ vectors[cells].T - 1) - _COLOUR * contrast)
    close = _FAR_SHARE + (1 - _FAR_SHARE) * np.exp(-distance / (2 * _NEAR**2))
    return (1 - _LOCAL) * alike * close + _LOCAL * np.exp(-distance / (2 * _REACH**2) - _LC * contrast)
