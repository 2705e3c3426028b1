"""COCO: run-length masks, one annotation for each region of an object class and one for each surface class."""

import json
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import ImageError
from ..names import UNLABELLED
from .exchange import Drawn, Found, Item, Legend, Numbering, Part, Shape, check_size, files_in, list_name
from .pictures import portable_copy
from .shapes import Region, cropped, filled, present, regions
from .text import read_json, reading

FLAT = False


def write_picture(item: Item, legend: Legend) -> Part:
    """Unlabelled pixels go into a key of the picture's own, which other readers pass over."""
    picture, suffix = portable_copy(item.path)
    shape, annotations = item.mask.shape, []
    image = {"file_name": item.stem + suffix, "height": shape[0], "width": shape[1]}
    for label in present(item.mask):
        if label == UNLABELLED:
            image["unlabelled"] = encode(cropped(item.mask == label), shape)
        elif label != legend.background:
            for region in [cropped(item.mask == label)] if label in legend.surfaces else regions(item.mask == label):
                box = [region.left, region.top, *region.bitmap.shape[::-1]]
                area = int(region.bitmap.sum())
                annotations.append(
                    {
                        "category_id": label,
                        "segmentation": encode(region, shape),
                        "area": area,
                        "bbox": box,
                        "iscrowd": 0,
                    }
                )
    split = list_name(item.split)
    return Part({f"images/{split}/{item.stem}{suffix}": picture}, (split, image, annotations))


def write_rest(records: list[Any], legend: Legend) -> Part:
    categories = [
        {"id": label, "name": name, "supercategory": ""}
        for label, name in legend.names.items()
        if label != legend.background
    ]
    sets: dict[str, dict[str, Any]] = defaultdict(
        lambda: {"info": {}, "licenses": [], "categories": categories, "images": [], "annotations": []}
    )
    count = 0
    for number, (split, image, annotations) in enumerate(records, 1):
        sets[split]["images"].append({"id": number, **image})
        for annotation in annotations:
            sets[split]["annotations"].append({"id": (count := count + 1), "image_id": number, **annotation})
    return Part(
        {f"annotations/instances_{split}.json": json.dumps(content).encode() for split, content in sets.items()}
    )


def read(path: Path, legend: Legend) -> Iterator[Found]:
    for file in files_in(path, ".json"):
        content = read_json(file)
        if file != path and not (isinstance(content, dict) and "categories" in content):
            continue
        with reading(file):
            names = {category["id"]: str(category["name"]) for category in content["categories"]}
            annotations = defaultdict(list)
            for annotation in content["annotations"]:
                annotations[annotation["image_id"]].append(annotation)
            for image in content["images"]:
                yield Found(
                    image["file_name"].rsplit(".", 1)[0], partial(_draw, image, annotations[image["id"]], names)
                )


def encode(region: Region, shape: Shape) -> dict[str, Any]:
    """Runs down the columns. From the fourth on, each is less the run two before; all go five bits to a character."""
    columns, rows = np.nonzero(np.diff(np.pad(region.bitmap, ((1, 1), (0, 0))), axis=0).T)
    edges, counts = np.unique((columns + region.left) * shape[0] + rows + region.top, return_counts=True)
    runs = np.diff(edges[counts == 1], prepend=0, append=shape[0] * shape[1])
    runs = runs if runs[-1] else runs[:-1]
    runs[3:] -= runs[1:-2].copy()
    text = bytearray()
    for run in runs.tolist():
        while not -16 <= run < 16:
            text.append(48 + 32 + (run & 31))
            run >>= 5
        text.append(48 + (run & 31))
    return {"size": list(shape), "counts": text.decode()}


def decode(rle: dict[str, Any], shape: Shape) -> Region:
    check_size(rle["size"], shape)
    runs = rle["counts"]
    if isinstance(runs, str):
        text, runs, run, shift = runs, [], 0, 0
        for code in text.encode():
            run, shift = run | (code - 48 & 31) << shift, shift + 5
            if shift > 40:
                raise ImageError("a run in its mask is too long")
            if not code - 48 & 32:
                runs.append(run - (bool(code - 48 & 16) << shift) + (runs[-2] if len(runs) > 2 else 0))
                run = shift = 0
    if min(runs) < 0 or sum(runs) != shape[0] * shape[1]:
        raise ImageError("the runs of its mask do not add up to the picture's size")
    left, above = divmod(runs[0], shape[0])  # only the columns that it touches are drawn
    runs = [above, *runs[1:-1], runs[-1] % shape[0] if len(runs) % 2 else runs[-1]] if len(runs) > 1 else [0]
    return Region(left, 0, np.repeat(np.arange(len(runs)) % 2 == 1, runs).reshape(-1, shape[0]).T)


def _draw(image: dict[str, Any], annotations: list[dict[str, Any]], names: dict[Any, str], shape: Shape) -> Drawn:
    """Larger regions go first, so that what lies on them stays in sight."""
    check_size((image["height"], image["width"]), shape)
    values, used, losses = np.zeros(shape, np.uint8), Numbering(), set[str]()
    for annotation in sorted(annotations, key=lambda annotation: -(annotation.get("area") or 0)):
        if not (segmentation := annotation.get("segmentation")):
            losses.add("Boxes with no mask were left out")
            continue
        value = used[names[annotation["category_id"]]]
        is_rle = isinstance(segmentation, dict)
        for region in (
            [decode(segmentation, shape)]
            if is_rle
            else (filled(np.reshape(points, (-1, 2)), shape) for points in segmentation)
        ):
            values[region.box][region.bitmap] = value
    if "unlabelled" in image:
        region = decode(image["unlabelled"], shape)
        values[region.box][region.bitmap] = UNLABELLED
    return used.drawn(values, losses)
