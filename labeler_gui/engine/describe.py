"""Over-segment and describe one picture. Nothing here depends on tags or on other pictures."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from .arrays import resized, shares, sigmoid, softmax, unit, within
from .geometry import fuzzy_position, fuzzy_relations, typical_points
from .keypoints import Keypoints, dense_sift, keypoints
from .networks import dino, resnet
from .oversegment import felzenszwalb, ward
from .settings import Settings
from .texture import colour_and_texture, structure_cues
from .threads import chunks

PAPER_PIXELS = 320 * 213
_TOKEN_PIXELS, _FEWEST_TOKENS, _MOST_TOKENS = 175, 390, 750
_TILE_TOKENS, _TILED_FROM = 400, 260_000
_PAPER_CELLS = 1080
_HEAD_WEIGHTS = np.array([0, 0, 0.6, -1.2, 1.2, 0.2], np.float32)  # which attention heads look at objects


@dataclass(frozen=True)
class Description:
    """Cells are a regular grid over the picture, and are finer than patches."""

    patch_map: np.ndarray  # (h, w) uint8
    centroids: np.ndarray  # (patches, 2) as (y, x) from 0 to 1
    positions: np.ndarray  # (patches, 3)
    relations: np.ndarray  # (patches, patches, 8) float16
    saliency: np.ndarray  # (patches,) from 0 to 1: how much each looks like an object
    appearance: np.ndarray  # (rows, columns, D): DINOv2 tokens as int8, or dense SIFT as uint8
    texture: np.ndarray  # (rows, columns, 18) float16
    summary: np.ndarray  # the whole picture: the class token, or the structure cues
    thumbnail: np.ndarray  # (4 × rows, 4 × columns, 3) uint8
    keypoints: Keypoints | None  # under the paper preset

    @property
    def grid(self) -> tuple[int, int]:
        return self.appearance.shape[0], self.appearance.shape[1]

    @cached_property
    def cover(self) -> np.ndarray:
        """(cells, patches): the share of each cell that each patch covers."""
        return shares(self.patch_map, len(self.positions), self.grid)

    @cached_property
    def areas(self) -> np.ndarray:
        return self.cover.mean(0)

    def pooled(self, cells: np.ndarray) -> np.ndarray:
        """Each patch's mean of a (cells, D) array."""
        return self.cover.T @ cells / (len(cells) * self.areas[:, None])


def describe(image: np.ndarray, settings: Settings) -> Description:
    """`image` is RGB at the working size."""
    points = None
    if settings.preset == "paper":
        image = within(image, PAPER_PIXELS)
        patch_map, grid = felzenszwalb(image), grid_for(image.shape, _PAPER_CELLS)
        appearance = dense_sift(image, grid)
        summary = structure_cues(image)
        points = keypoints(image, patch_map)
        saliency = np.full(patch_map.max() + 1, 0.4, np.float32)
    else:
        tokens = _tokens(image)
        grid = tokens.grid.shape[:2]
        summary = unit(tokens.summary)
        patch_map = ward(unit(tokens.grid), settings.patches)
        appearance = np.round(tokens.grid * (127 / np.abs(tokens.grid).max(-1, keepdims=True))).astype(np.int8)
        saliency = _saliency(tokens, patch_map)
    typical = typical_points(patch_map, len(saliency))
    return Description(
        patch_map=patch_map,
        centroids=(typical[:, 0] * [1, patch_map.shape[0] / patch_map.shape[1]]).astype(np.float32),
        positions=fuzzy_position(typical).astype(np.float32),
        relations=fuzzy_relations(typical).astype(np.float16),
        saliency=saliency,
        appearance=appearance,
        texture=colour_and_texture(image, grid).astype(np.float16),
        summary=summary,
        thumbnail=resized(image, (4 * grid[0], 4 * grid[1])),
        keypoints=points,
    )


def word_scores(image: np.ndarray, description: Description) -> np.ndarray:
    """(patches, 1000) float16: how much each patch shows each ImageNet class."""
    maps = resnet.activation_maps(image, *grid_for(image.shape, 108))
    return description.pooled(resized(maps, description.grid).reshape(-1, maps.shape[2])).astype(np.float16)


def grid_for(shape: tuple[int, ...], cells: int) -> tuple[int, int]:
    """Rows and columns of about square cells. A picture more than six times as long as wide gets oblong ones."""
    aspect = float(np.clip(shape[0] / shape[1], 1 / 6, 6))
    return round((cells * aspect) ** 0.5), round((cells / aspect) ** 0.5)


def likeness(vectors: np.ndarray, areas: np.ndarray) -> np.ndarray:
    """(patches, patches), with rows that sum to 1: it averages a score over the patches that look alike."""
    return softmax(8 * vectors @ vectors.T + np.log(areas))


def _tokens(image: np.ndarray) -> dino.Tokens:
    """A large picture is seen whole and in four tiles, and the two views are added."""
    if (pixels := image.shape[0] * image.shape[1]) < _TILED_FROM or min(image.shape[:2]) < 2:
        return dino.tokens(
            image, *grid_for(image.shape, min(max(pixels // _TOKEN_PIXELS, _FEWEST_TOKENS), _MOST_TOKENS))
        )
    rows, columns = grid_for(image.shape, _TILE_TOKENS)
    views = [image, *(tile for half in np.array_split(image, 2) for tile in np.array_split(half, 2, axis=1))]
    whole, *tiles = chunks(lambda view: dino.tokens(np.ascontiguousarray(view), rows, columns), views)
    detail = np.concatenate([np.concatenate([tile.grid for tile in tiles[at : at + 2]], axis=1) for at in (0, 2)])
    grid = unit(detail) + resized(unit(whole.grid), detail.shape)
    return dino.Tokens(grid, whole.summary, resized(whole.attention, detail.shape))


def _saliency(tokens: dino.Tokens, patch_map: np.ndarray) -> np.ndarray:
    """Objects draw the class token's attention, and do not look like the picture's border."""
    cover = shares(patch_map, int(patch_map.max()) + 1, patch_map.shape)
    areas, pool = cover.mean(0), (cover / cover.sum(0)).T
    alike = likeness(unit(pool @ unit(tokens.grid).reshape(patch_map.size, -1)), areas)
    border = cv2.copyMakeBorder(np.zeros_like(patch_map[2:, 2:], np.float32), 1, 1, 1, 1, cv2.BORDER_CONSTANT, value=1)
    on_border = pool @ border.ravel()
    score = pool @ np.log(tokens.attention.reshape(patch_map.size, -1) + 0.05) @ _HEAD_WEIGHTS
    score += 1.65 * on_border - 1.1 * alike @ on_border / border.mean()
    score -= areas @ score
    return sigmoid(0.6 * (score + alike @ score) - 0.8).astype(np.float32)
