"""CVAT's "Segmentation mask 1.1": VOC's layout in a zip file, without the pictures."""

import io
import zipfile
from typing import Any

from . import voc
from .exchange import Item, Legend, Part
from .pictures import portable_copy

FLAT = False
read = voc.read


def write_picture(item: Item, legend: Legend) -> Part:
    picture, suffix = portable_copy(item.path)
    return Part({f"images/{item.stem}{suffix}": picture}, (item.split or "default", item.stem, legend.png(item.mask)))


def write_rest(records: list[Any], legend: Legend) -> Part:
    rest, buffer = voc.write_rest([record[:2] for record in records], legend), io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in (
            *sorted(rest.files.items()),
            *((f"{voc.MASKS}{stem}.png", mask) for _, stem, mask in records),
        ):
            archive.writestr(zipfile.ZipInfo(name), data)
    return Part({"masks.zip": buffer.getvalue()}, losses=rest.losses)
