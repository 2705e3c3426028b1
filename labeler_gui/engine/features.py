"""From a description to the vectors that the later stages compare: DINOv2 tokens, or the paper's bags of words."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from .arrays import resized, unit
from .describe import Description
from .threads import each

SIFT_WORDS, LAB_WORDS = 500, 128
_TEXTONS, _SHAPES, _SAMPLES = 256, 256, 30_000
_WAVES = 128


@dataclass(frozen=True)
class Codebook:
    sift: np.ndarray  # (500, 128)
    lab: np.ndarray  # (128, 3)
    textons: np.ndarray  # words of the cells' colour and texture
    shapes: np.ndarray  # words of the cells' dense SIFT


def learn_codebook(descriptions: Sequence[Description]) -> Codebook:
    """k-means on a bounded sample. With fewer points than words, some words repeat."""
    from sklearn.cluster import MiniBatchKMeans

    def words(task: tuple[list[np.ndarray], int]) -> np.ndarray:
        parts, count = task
        random, share = np.random.default_rng(0), _SAMPLES // len(parts) + 1
        points = np.concatenate([random.permutation(part.reshape(-1, part.shape[-1]))[:share] for part in parts])
        points = np.unique(_comparable(points), axis=0)
        if len(points) > count:
            points = (
                MiniBatchKMeans(count, init="random", n_init=1, batch_size=2048, max_iter=8, random_state=0)
                .fit(points)
                .cluster_centers_
            )
        return np.resize(points, (count, points.shape[1])).astype(np.float32)

    found = [description.keypoints for description in descriptions if description.keypoints]
    tasks = [
        ([points.sift for points in found], SIFT_WORDS),
        ([points.lab for points in found], LAB_WORDS),
        ([description.texture for description in descriptions], _TEXTONS),
        ([description.appearance for description in descriptions], _SHAPES),
    ]
    return Codebook(*each(words, tasks))


class Features:
    """One picture's vectors, each worked out when it is first needed."""

    def __init__(self, description: Description, codebook: Codebook | None) -> None:
        self.description, self._codebook = description, codebook

    @cached_property
    def vectors(self) -> np.ndarray:
        """(patches, D), of unit length: what is matched between pictures."""
        if self._codebook is None or (points := self.description.keypoints) is None:
            return self.patches
        count = len(self.description.areas)
        own = np.eye(count, dtype=np.float32)[points.patches].T
        mean_colour = self.description.pooled(self._lab)
        colours = own @ _one_hot(points.lab, self._codebook.lab) / own.sum(1, keepdims=True)
        colours += _one_hot(mean_colour, self._codebook.lab)
        return unit(
            np.hstack([unit(np.sqrt(own @ _one_hot(points.sift, self._codebook.sift))), unit(np.sqrt(colours))])
        )

    @cached_property
    def cell_vectors(self) -> np.ndarray:
        """(cells, D): what each cell adds to a vector of the same kind."""
        if self._codebook is None:
            return self.cells
        return np.hstack(
            [_one_hot(self.description.appearance, self._codebook.sift), _one_hot(self._lab, self._codebook.lab)]
        )

    @cached_property
    def cells(self) -> np.ndarray:
        """(cells, D), of unit length: what the classifier reads."""
        if self._codebook is None:
            return unit(self.description.appearance.reshape(-1, self.description.appearance.shape[2]))
        words = self._dense_words.reshape(*self.description.grid, -1)
        near = self.description.cover @ self.description.pooled(self._dense_words)
        scales = [_blurred(words, 1.2), _blurred(words, 4), near]
        y, x = (np.indices(self.description.grid).reshape(2, -1, 1) + 0.5) / np.reshape(
            self.description.grid, (2, 1, 1)
        )
        location = unit(
            np.exp(-12 * ((y - np.repeat(np.linspace(0, 1, 6), 5)) ** 2 + (x - np.tile(np.linspace(0, 1, 5), 6)) ** 2))
        )
        return unit(np.hstack([*(unit(np.sqrt(np.maximum(scale, 0))) for scale in scales), 0.5 * location]))

    @cached_property
    def patches(self) -> np.ndarray:
        """(patches, D): the mean of `cells`, at unit length."""
        return unit(self.description.pooled(self.cells))

    @cached_property
    def rich_cells(self) -> np.ndarray:
        """`cells`, with random Fourier features of colour and texture, so that a linear rule can use those too."""
        texture = self.description.texture.reshape(len(self.cells), -1).astype(np.float32)
        spread = np.where(np.arange(texture.shape[1]) < 3, 0.9, 0.25)[:, None]
        phases = texture @ (spread * np.random.default_rng(0).normal(size=(texture.shape[1], _WAVES))).astype(
            np.float32
        )
        return np.hstack([self.cells, 0.7 * unit(np.hstack([np.cos(phases), np.sin(phases)]))])

    @cached_property
    def summary(self) -> np.ndarray:
        """The whole picture, for the context classifier."""
        if self._codebook is None:
            return unit(np.concatenate([self.description.summary, unit(self.cells.mean(0))]))
        words = self._dense_words.reshape(*self.description.grid, -1)
        rows, columns = self.description.grid
        parts = [words, words[rows // 4 : -rows // 4, columns // 4 : -columns // 4]]
        bands = [0.5 * unit(np.sqrt(band.mean((0, 1)))) for band in np.array_split(words, 3)]
        return unit(
            np.concatenate(
                [*(unit(np.sqrt(part.mean((0, 1)))) for part in parts), *bands, 0.4 * self.description.summary]
            )
        )

    @cached_property
    def _lab(self) -> np.ndarray:
        lab = cv2.cvtColor(self.description.thumbnail, cv2.COLOR_RGB2Lab)
        return resized(lab, self.description.grid).reshape(-1, 3).astype(np.float32)

    @cached_property
    def _dense_words(self) -> np.ndarray:
        assert self._codebook is not None
        textons = _soft(self.description.texture, self._codebook.textons)
        return np.hstack([textons, _soft(self.description.appearance, self._codebook.shapes)])


def _comparable(points: np.ndarray) -> np.ndarray:
    """Points in the space that their words live in: SIFT as RootSIFT, and Lab with less weight on lightness."""
    points = points.reshape(-1, points.shape[-1]).astype(np.float32)
    if points.shape[1] == 3:
        return points * np.array([0.4, 1, 1], np.float32)
    return unit(np.sqrt(points)) if points.shape[1] == 128 else points


def _distances(points: np.ndarray, words: np.ndarray) -> np.ndarray:
    points = _comparable(points)
    return np.maximum((points**2).sum(1, keepdims=True) - 2 * points @ words.T + (words**2).sum(1), 0)


def _one_hot(points: np.ndarray, words: np.ndarray) -> np.ndarray:
    return np.eye(len(words), dtype=np.float32)[_distances(points, words).argmin(1)]


def _soft(points: np.ndarray, words: np.ndarray) -> np.ndarray:
    """Each point shared among the words that are nearly as close as its nearest."""
    distances = _distances(points, words) + np.float32(1e-6)
    weights = np.exp(-np.minimum(5 * (distances / distances.min(1, keepdims=True) - 1), 20))
    return weights / weights.sum(1, keepdims=True)


def _blurred(planes: np.ndarray, sigma: float) -> np.ndarray:
    down, across = (
        np.exp(-0.5 * (np.subtract.outer(*[np.arange(n, dtype=np.float32)] * 2) / np.float32(sigma)) ** 2).round(5)
        for n in planes.shape[:2]
    )
    return (down @ (across @ planes).reshape(len(planes), -1)).reshape(-1, planes.shape[2])
