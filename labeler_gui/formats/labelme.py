"""labelme: a JSON file beside each picture. Regions are written as `mask` shapes, which keep their holes."""

import base64
import io
import json
import math
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from ..names import UNLABELLED
from .exchange import Drawn, Found, Item, Legend, Numbering, Part, Shape, check_size, files_in, stem_in
from .pictures import encoded, opened, portable_copy
from .shapes import cropped, present, regions
from .text import read_json

FLAT = False
_IGNORE, _BACKGROUND = "__ignore__", "_background_"  # labelme's own names
_OWN_VALUES = {_BACKGROUND: 0, _IGNORE: UNLABELLED}


def write_picture(item: Item, legend: Legend) -> Part:
    shapes: list[dict[str, Any]] = []
    for label in present(item.mask):
        whole = label == UNLABELLED or label in legend.surfaces
        for left, top, bitmap in (
            []
            if label == legend.background
            else [cropped(item.mask == label)]
            if whole
            else regions(item.mask == label)
        ):
            shapes.append({
                "label": legend.names.get(label, _IGNORE),
                "points": [[left, top], [left + bitmap.shape[1] - 1, top + bitmap.shape[0] - 1]],
                "group_id": None,
                "description": "",
                "shape_type": "mask",
                "flags": {},
                "mask": base64.b64encode(encoded(bitmap.astype(np.uint8), ".png")).decode(),
            })  # fmt: skip
    picture, suffix = portable_copy(item.path)
    name = f"{item.split}/{item.stem}".lstrip("/")
    content = {
        "version": "5.4.0",  # the first with mask shapes
        "flags": {},
        "shapes": shapes,
        "imagePath": name.rpartition("/")[2] + suffix,
        "imageData": None,
        "imageHeight": item.mask.shape[0],
        "imageWidth": item.mask.shape[1],
    }
    return Part({name + suffix: picture, f"{name}.json": json.dumps(content, indent=1).encode()})


def write_rest(records: list[Any], legend: Legend) -> Part:
    names = [_IGNORE, _BACKGROUND, *(name for label, name in legend.names.items() if label != legend.background)]
    return Part({"labels.txt": "".join(f"{name}\n" for name in names).encode()})


def read(path: Path, legend: Legend) -> Iterator[Found]:
    for file in files_in(path, ".json"):
        yield Found(stem_in(path, file), partial(_draw, file))


def _draw(file: Path, shape: Shape) -> Drawn:
    """In the file's order, and with each shape's outline, as labelme draws them."""
    content = read_json(file)
    check_size((content.get("imageHeight") or shape[0], content.get("imageWidth") or shape[1]), shape)
    image = Image.new("L", (shape[1], shape[0]))
    used = Numbering()
    losses = set()
    pen = ImageDraw.Draw(image)
    for entry in content["shapes"]:
        kind = entry.get("shape_type") or "polygon"
        value = _OWN_VALUES[name] if (name := str(entry["label"])) in _OWN_VALUES else used[name]
        points = [(float(x), float(y)) for x, y in entry["points"]]
        if not all(abs(part) < 4 * max(shape) + 1000 for point in points for part in point):
            raise ValueError("a shape lies far outside the picture")
        if kind in ("polygon", "oriented_rectangle"):
            pen.polygon(points, value, value)
        elif kind == "rectangle":
            pen.rectangle([*np.min(points, 0), *np.max(points, 0)], value, value)
        elif kind == "circle":
            pen.circle(points[0], math.dist(*points), value, value)
        elif kind == "mask":
            with opened(io.BytesIO(base64.b64decode(entry["mask"]))) as bitmap:
                image.paste(value, (int(points[0][0]), int(points[0][1])), Image.fromarray(np.asarray(bitmap) > 0))
        else:
            losses.add(f"Shapes of the type {kind!r} have no area, and were left out")
    return used.drawn(np.asarray(image), losses)
