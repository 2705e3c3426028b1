"""Masks and recorded steps as coloured layers. The canvas and the exported figures draw the same ones."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ..names import BACKGROUND, UNLABELLED, folded
from ..project.records import Class

if TYPE_CHECKING:
    from PIL import Image

HEAT = ("#000004", "#420a68", "#932667", "#dd513a", "#fca50a", "#fcffa4")  # stops of the inferno scale
_CAPTION = 22


@dataclass(frozen=True)
class Layer:
    values: np.ndarray  # (h, w) uint8, stretched over the picture
    palette: np.ndarray  # (256, 4) RGBA
    outlined: bool = True  # borders between values are drawn
    least_opacity: float = 0.0


def rgb(colour: str) -> tuple[int, ...]:
    return tuple(bytes.fromhex(colour[1:]))


def class_palette(classes: Mapping[int, Class]) -> np.ndarray:
    """Background only dims the picture, a hidden class leaves it clear, and unlabelled pixels are pale."""
    palette = np.zeros((256, 4), np.uint8)
    for label, entry in list(classes.items()):
        if entry.becomes is None and not entry.hidden:
            palette[label] = (*rgb(entry.colour), 150 if folded(entry.name) == BACKGROUND else 255)
    palette[UNLABELLED] = 255, 255, 255, 255
    return palette


def heat_palette() -> np.ndarray:
    stops = np.array([(*rgb(colour), 255) for colour in HEAT])
    return np.stack(
        [np.interp(np.arange(256), np.linspace(0, 255, len(stops)), channel) for channel in stops.T], 1
    ).astype(np.uint8)


def sampled(values: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """The values at rows and columns that are given from 0 to 1."""
    rows, columns = (
        np.clip(part * size, 0, size - 1).astype(np.intp)
        for part, size in zip((rows, columns), values.shape, strict=True)
    )
    return values[rows, columns[0] : columns[-1] + 1].take(columns - columns[0], 1)


def borders(values: np.ndarray) -> np.ndarray:
    found = np.zeros(values.shape, bool)
    np.not_equal(values[1:], values[:-1], out=found[1:])
    found[:, 1:] |= values[:, 1:] != values[:, :-1]
    return found


def blended(image: np.ndarray, layer: Layer, opacity: float = 0.5) -> np.ndarray:
    values = sampled(layer.values, *((np.arange(size) + 0.5) / size for size in image.shape[:2]))
    colours = layer.palette[values].astype(np.float32)
    alpha = colours[..., 3:] * (max(opacity, layer.least_opacity) / 255)
    mixed = (image + alpha * (colours[..., :3] - image)).astype(np.uint8)
    if layer.outlined:
        mixed[borders(values)] = 255
    return mixed


def fitted(image: np.ndarray, side: int, enlarge: bool = False) -> np.ndarray:
    from PIL import Image

    scale = min(side / max(image.shape[:2]), side if enlarge else 1)
    size = max(1, round(image.shape[1] * scale)), max(1, round(image.shape[0] * scale))
    return np.asarray(Image.fromarray(image).resize(size, Image.Resampling.BILINEAR, reducing_gap=2))


def captioned(image: np.ndarray, title: str, entries: Sequence[Class] = ()) -> Image.Image:
    """The picture above a line of text and a legend, which wraps."""
    from PIL import Image, ImageDraw, ImageFont

    font, width = ImageFont.load_default(14), max(image.shape[1], 240)
    places, x, y = [], 6, image.shape[0] + 4 + _CAPTION * bool(title)
    for entry in entries:
        length = 30 + int(font.getlength(entry.name))
        x, y = (6, y + _CAPTION) if x > 6 and x + length > width else (x, y)
        places.append((x, y, entry))
        x += length
    sheet = Image.new("RGB", (width, y + _CAPTION * bool(entries)), "white")
    sheet.paste(Image.fromarray(image))
    pen = ImageDraw.Draw(sheet)
    pen.text((6, image.shape[0] + 4), title, "black", font)
    for x, y, entry in places:
        pen.rectangle((x, y + 1, x + 13, y + 14), entry.colour, "grey")
        pen.text((x + 18, y), entry.name, "black", font)
    return sheet


def figure_of_mask(image: np.ndarray, mask: np.ndarray, classes: Mapping[int, Class]) -> np.ndarray:
    entries = [classes[label] for label in np.unique(mask[::2, ::2]).tolist() if label in classes]
    return np.asarray(captioned(blended(fitted(image, 1600), Layer(mask, class_palette(classes))), "", entries))
