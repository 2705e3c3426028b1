"""Smart clicks and scribbles, as observations in a Gaussian process over the cells."""

from collections.abc import Sequence

import cv2
import numpy as np

from .arrays import TINY, unit
from .features import Features
from .subject import Touch

_MARGIN = 5.0  # the lead in logits that a touched cell's label should have
_LARGEST_GAP = 6.0  # a person has said that the engine is wrong, so its certainty counts for no more than this
_APPEARANCE = 2.7
_PATCH = 0.7
_COLOUR = 0.05
_NEAR = 0.2
_FAR_SHARE = 0.3
_OTHER_LABEL = 0.3
_REACH, _NOISE = 0.03, 0.02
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
    gaps = logits.max(1, keepdims=True) - logits + TINY
    softened = _LARGEST_GAP * np.tanh(gaps / _LARGEST_GAP)
    excess = np.where(wanted, 0, np.maximum(softened[cells][wanted][:, None] - softened[cells] + _MARGIN, 0))
    rise = excess.max(1, keepdims=True) / 2  # the label rises by half of the gap, and its rivals fall by the rest
    change = np.where(wanted, rise, -np.maximum(excess - rise, 0))
    covariance = _kernel(features, cells, logits.argmax(1))
    pull = covariance @ np.linalg.solve(covariance[cells] + _NOISE * np.eye(len(cells)), change)
    return (pull * np.take_along_axis(gaps / softened, pull.argmax(1)[:, None], 1)).astype(np.float32)


def draw(canvas: np.ndarray, touches: Sequence[Touch], labels: np.ndarray, thickness: int) -> None:
    """Draw each touch with the column of its label, later ones on top."""
    for touch in touches:
        points = np.minimum(touch.points * canvas.shape, np.array(canvas.shape) - 1).astype(np.int32)[:, ::-1]
        cv2.polylines(
            canvas, [np.vstack([points[:1], points])], False, int(np.flatnonzero(labels == touch.label)[0]), thickness
        )


def _kernel(features: Features, cells: np.ndarray, winners: np.ndarray) -> np.ndarray:
    """(all cells, these cells): alike in features and colour, and more so when close by and under the same label."""
    description = features.description
    vectors = unit(features.cells + _PATCH * description.cover @ features.patches)
    places = np.indices(description.grid).reshape(2, -1).T / max(description.grid)
    colours = description.texture.reshape(len(vectors), -1)[:, :3].astype(np.float32)
    distance, contrast = (((x[:, None] - x[cells]) ** 2).sum(2) for x in (places, colours))
    alike = np.exp(_APPEARANCE * (vectors @ vectors[cells].T - 1) - _COLOUR * contrast)
    close = _FAR_SHARE + (1 - _FAR_SHARE) * np.exp(-distance / (2 * _NEAR**2))
    alike *= np.where(winners[:, None] == winners[cells], 1, _OTHER_LABEL)
    return 0.85 * alike * close + 0.15 * np.exp(-distance / (2 * _REACH**2) - 4 * _COLOUR * contrast)
