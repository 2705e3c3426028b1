"""Indexed PNG files whose values are the class ids, with `classes.txt` beside them."""

import io
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import ImageError
from ..names import UNLABELLED
from .exchange import UNLABELLED_COLOUR, Colour, Drawn, Found, Item, Legend, Part, Shape, check_size, files_in, stem_in
from .pictures import opened
from .text import classes_bytes, read_classes

FLAT = False


def write_picture(item: Item, legend: Legend) -> Part:
    return Part({f"{item.stem}.png": legend.png(item.mask)}, (item.split, item.stem))


def write_rest(records: list[Any], legend: Legend) -> Part:
    lists = {
        f"{split}.txt": "".join(f"{stem}.png\n" for where, stem in records if where == split).encode()
        for split in {r[0] for r in records} - {""}
    }
    return Part({"classes.txt": classes_bytes(legend.names), **lists})


def read(path: Path, legend: Legend) -> Iterator[Found]:
    """Without a list of classes, the values are the project's own ids."""
    names = read_classes(listed) if (listed := class_list(path)) else legend.names
    colours = {
        label: legend.colours[own] for label, name in names.items() for own in legend.names if legend.names[own] == name
    }
    for file in files_in(path, ".png"):
        yield Found(stem_in(path, file), partial(draw, file, names, colours, False))


def class_list(path: Path) -> Path | None:
    """The `classes.txt` beside the masks, or else beside their folder."""
    folder = (path if path.is_dir() else path.parent).resolve()
    files = (file for place in (folder, folder.parent) for file in sorted(place.glob("*.[tT][xX][tT]")))
    return next((file for file in files if file.name.lower() == "classes.txt"), None)


def draw(
    source: Path | bytes, names: Mapping[int, str], colours: Mapping[int, Colour], by_colour: bool, shape: Shape
) -> Drawn:
    """Read a mask's values as ids. An RGB mask, and with `by_colour` an indexed one, is read through `colours`."""
    with opened(source if isinstance(source, Path) else io.BytesIO(source)) as image:
        check_size((image.height, image.width), shape)
        if image.mode == "P" and by_colour:
            palette = np.resize(np.array(image.getpalette() or [0], np.uint8), (1, 256, 3))
            used = np.array(image.histogram()) > 0
            table = np.zeros(256, np.uint8)
            table[used] = _by_colour(palette[:, used], colours)[0]
            return Drawn(table[np.asarray(image)], names)
        values = np.asarray(image.convert("RGB") if image.mode in ("RGBA", "LA", "PA") else image)
    if values.ndim == 3:
        is_grey = (
            not by_colour
            and (values == values[..., :1]).all()
            and set(np.unique(values[..., 0])) <= {*names, UNLABELLED}
        )
        values = values[..., 0] if is_grey else _by_colour(values, colours)
    elif values.max() > UNLABELLED:
        raise ImageError(f"the mask holds the value {values.max()}, and class ids end at 254")
    return Drawn(values.astype(np.uint8), names)


def _by_colour(pixels: np.ndarray, colours: Mapping[int, Colour]) -> np.ndarray:
    weights = np.array([1 << 16, 1 << 8, 1], np.int32)
    labels = {int(weights @ colour): label for label, colour in {UNLABELLED: UNLABELLED_COLOUR, **colours}.items()}
    known, codes = np.array(sorted(labels)), pixels @ weights
    places = np.minimum(np.searchsorted(known, codes), len(known) - 1)
    if (strange := known[places] != codes).any():
        raise ImageError(
            f"the mask has the colour {tuple(pixels[strange][0].tolist())}, which its legend does not list"
        )
    return np.array([labels[code] for code in known.tolist()], np.uint8)[places]
