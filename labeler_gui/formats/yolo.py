"""YOLO segmentation: a line of normalised polygon points for each region, and `data.yaml`."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from ..errors import ImageError, LabelerError
from ..names import UNLABELLED
from .exchange import Drawn, Found, Item, Legend, Numbering, Part, Shape, files_in, list_name, stem_in
from .pictures import portable_copy
from .shapes import outline, present, regions
from .text import read_classes, read_text

FLAT = True


def write_picture(item: Item, legend: Legend) -> Part:
    """A point lies a quarter into its pixel, so readers that round and readers that truncate agree."""
    numbers, lines, labels = _numbers(legend), [], present(item.mask)
    for label in filter(numbers.__contains__, labels):
        for region in regions(item.mask == label):
            points = (outline(region) + 0.25) / item.mask.shape[::-1]
            lines.append(" ".join([str(numbers[label]), *(f"{value:.7f}" for value in points.ravel().tolist())]) + "\n")
    (picture, suffix), split = portable_copy(item.path), list_name(item.split)
    files = {f"images/{split}/{item.stem}{suffix}": picture, f"labels/{split}/{item.stem}.txt": "".join(lines).encode()}
    return Part(files, split, (["YOLO cannot tell unlabelled pixels from background"] if UNLABELLED in labels else []))


def write_rest(records: list[Any], legend: Legend) -> Part:
    folders = {split: f"images/{split}" for split in sorted(set(records))}
    names = {number: legend.names[label] for label, number in _numbers(legend).items()}
    content = {"train": "images/train", "val": "images/train", **folders, "names": names}  # trainers insist on both
    return Part({"data.yaml": yaml.safe_dump(content, allow_unicode=True, sort_keys=False).encode()})


def read(path: Path, legend: Legend) -> Iterator[Found]:
    folder = path if path.is_dir() else path.parent
    if described := next(
        iter([path] if path.is_file() else [*sorted(folder.glob("*.yaml")), *sorted(folder.glob("*.yml"))]), None
    ):
        listed = yaml.load(read_text(described), yaml.BaseLoader)["names"]  # every name stays text, "no" and "007" too
        names = {
            int(number): str(name)
            for number, name in (listed.items() if isinstance(listed, dict) else enumerate(listed))
        }
    elif (folder / "classes.txt").is_file():
        names = read_classes(folder / "classes.txt")
    else:
        raise LabelerError(f"{folder} has no data.yaml to name the classes.")
    files = [file for file in files_in(folder, ".txt") if file.name != "classes.txt"]
    for file in [file for file in files if "labels" in file.relative_to(folder).parts] or files:
        yield Found(stem_in(folder, file), partial(_draw, file, names))


def _numbers(legend: Legend) -> dict[int, int]:
    """YOLO counts its classes from 0 with no gap, and background is not one."""
    return {label: number for number, label in enumerate(label for label in legend.names if label != legend.background)}


def _draw(file: Path, names: dict[int, str], shape: Shape) -> Drawn:
    import cv2

    values, used, losses, polygons = np.zeros(shape, np.uint8), Numbering(), set[str](), []
    for number, *rest in filter(None, map(str.split, read_text(file).splitlines())):
        if len(rest) < 6:
            losses.add("Boxes with no polygon were left out")
            continue
        points = np.array(rest[: len(rest) // 2 * 2], float).reshape(-1, 2)
        if not (np.abs(points - 0.5) < 1).all() or int(float(number)) not in names:
            raise ImageError(f"a line of {file.name} has an unknown class, or points that are not between 0 and 1")
        polygons.append((names[int(float(number))], np.round(points * shape[::-1]).astype(np.int32)))
    for name, polygon in sorted(polygons, key=lambda pair: -cv2.contourArea(pair[1])):
        cv2.fillPoly(values, [polygon], used[name])
    return used.drawn(values, losses)
