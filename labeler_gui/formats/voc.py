"""PASCAL VOC's segmentation layout, as a folder or a zip file."""

import zipfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from ..errors import LabelerError
from ..names import BACKGROUND, UNLABELLED, tidy
from . import png
from .exchange import UNLABELLED_COLOUR, Colour, Drawn, Found, Item, Legend, Part, Shape, files_in, list_name
from .pictures import portable_copy
from .text import UNUSED, decoded, parse_classes

FLAT = False
MASKS = "SegmentationClass/"
_VOID = ("unlabelled", "ignored", "void", "__ignore__")
_STANDARD = (
    "background aeroplane bicycle bird boat bottle bus car cat chair cow diningtable dog horse motorbike person "
    "pottedplant sheep sofa train tvmonitor"
)
_LARGEST_MEMBER = 700_000_000


def write_picture(item: Item, legend: Legend) -> Part:
    picture = portable_copy(item.path, jpeg_only=True)[0]
    files = {f"JPEGImages/{item.stem}.jpg": picture, f"{MASKS}{item.stem}.png": legend.png(item.mask)}
    same = item.path.stat().st_size == len(picture)
    return Part(
        files, (list_name(item.split), item.stem), [] if same else ["The picture was saved anew as an upright JPEG"]
    )


def write_rest(records: list[Any], legend: Legend) -> Part:
    """A colon or a leading # would break its line of `labelmap.txt`, so each takes its full-width form."""
    names = {label: legend.names.get(label, f"{UNUSED} {label}") for label in range(max(legend.names) + 1)}
    lines, losses = ["# label:color_rgb:parts:actions"], []
    for label, name in {**names, UNLABELLED: _VOID[0]}.items():
        written = ("＃" + name[1:] if name[0] == "#" else name).replace(":", "：")
        losses += [f"The class {name!r} is written {written!r}"] if written != name else []
        colour = legend.colours.get(label) or next(
            c for red in range(256) if (c := (red, 1, label)) not in legend.colours.values()
        )
        lines.append(f"{written}:{','.join(map(str, colour))}::")
    files = {"labelmap.txt": "\n".join([*lines, ""]).encode()}
    for split in {split for split, _ in records}:
        files[f"ImageSets/Segmentation/{split}.txt"] = "".join(
            f"{stem}\n" for where, stem in records if where == split
        ).encode()
    return Part(files, losses=losses)


def read(path: Path, legend: Legend) -> Iterator[Found]:
    """Colours go through `labelmap.txt`. Without it, values go through a list of classes, or are VOC's own."""
    members = _members(path)
    masks = [name for name in members if f"/{MASKS}" in f"/{name}" and name.lower().endswith(".png")]
    if not masks:
        raise LabelerError(f"{path} holds no PNG file in a folder called {MASKS[:-1]}.")
    texts = {name.rpartition("/")[2].lower(): members[name] for name in members if name.lower().endswith(".txt")}
    if "labelmap.txt" in texts:
        names, colours = _label_map(decoded(texts["labelmap.txt"]()))
    else:
        listed = texts.get("class_names.txt") or texts.get("classes.txt")
        names = parse_classes(decoded(listed()) if listed else _STANDARD.replace(" ", "\n"), path)
        names = {label: BACKGROUND if name == "_background_" else name for label, name in names.items()}
        colours = {label: _standard_colour(label) for label in names}

    def draw(name: str, shape: Shape) -> Drawn:
        return png.draw(members[name](), names, colours, "labelmap.txt" in texts, shape)

    for name in masks:
        yield Found(name.partition(MASKS)[2][:-4], partial(draw, name))


def _members(path: Path) -> dict[str, Callable[[], bytes]]:
    if path.is_dir():
        if len(zips := files_in(path, ".zip")) != 1 or any(path.rglob(MASKS[:-1])):
            return {
                file.relative_to(path).as_posix(): file.read_bytes
                for file in files_in(path, ".png") + files_in(path, ".txt")
            }
        path = zips[0]
    archive = zipfile.ZipFile(path)
    if large := next((member for member in archive.infolist() if member.file_size > _LARGEST_MEMBER), None):
        raise LabelerError(f"{large.filename} in {path} is larger than any mask may be.")
    return {name: partial(archive.read, name) for name in archive.namelist() if "/." not in f"/{name}"}


def _label_map(text: str) -> tuple[dict[int, str], dict[int, Colour]]:
    names: dict[int, str] = {}
    colours: dict[int, Colour] = {}
    for label, line in enumerate(line for line in map(tidy, text.splitlines()) if line and line[0] != "#"):
        name, colour = [*line.split(":"), ""][:2]
        value = tuple(map(int, colour.split(","))) if colour.strip() else _standard_colour(label)
        if len(value) != 3 or value in colours.values():
            raise LabelerError(f"labelmap.txt does not give {name!r} a colour of its own.")
        if name.lower() in _VOID and (value == UNLABELLED_COLOUR or name == "ignored"):
            colours[UNLABELLED] = value
        elif label >= UNLABELLED:
            raise LabelerError(f"labelmap.txt lists more than {UNLABELLED} classes, which is a project's limit.")
        else:
            names[label], colours[label] = name, value
    return names, colours


def _standard_colour(label: int) -> Colour:
    """VOC deals a label's bits out to red, green and blue in turn, from the top bit down."""
    return tuple(sum((label >> (3 * place + channel) & 1) << (7 - place) for place in range(3)) for channel in range(3))
