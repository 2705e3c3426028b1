"""What the mask formats have in common. Each has `write_picture`, `write_rest` and `read`."""

import io
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from PIL import Image

from ..errors import ImageError
from ..names import BACKGROUND, UNLABELLED, folded

type Colour = tuple[int, ...]
type Shape = tuple[int, ...]
UNLABELLED_COLOUR = (224, 224, 192)  # as in PASCAL VOC


@dataclass(frozen=True)
class Legend:
    names: dict[int, str]
    colours: dict[int, Colour]  # no two alike, since some readers go by colour
    surfaces: frozenset[int] = frozenset()

    @staticmethod
    def of(names: dict[int, str], colours: Mapping[int, str], surfaces: Iterable[int] = ()) -> Legend:
        unique: dict[int, Colour] = {}
        taken: set[Colour] = {(0, 0, 0), UNLABELLED_COLOUR}  # readers take black for background
        for label, name in names.items():
            red, green, blue = bytes.fromhex(colours[label][1:])
            while (red, green, blue) in taken:
                blue = (blue + 1) % 256
            taken.add((red, green, blue))
            unique[label] = (0, 0, 0) if folded(name) == BACKGROUND else (red, green, blue)
        return Legend(names, unique | {UNLABELLED: UNLABELLED_COLOUR}, frozenset(surfaces))

    @property
    def background(self) -> int | None:
        return next((label for label, name in self.names.items() if folded(name) == BACKGROUND), None)

    def png(self, mask: np.ndarray) -> bytes:
        """An indexed PNG whose values are the class ids."""
        image, buffer = Image.fromarray(mask), io.BytesIO()
        image.putpalette([part for label in range(256) for part in self.colours.get(label, (0, 0, 0))])
        image.save(buffer, "PNG", compress_level=3)
        return buffer.getvalue()


@dataclass(frozen=True)
class Item:
    """A picture to export."""

    path: Path
    stem: str  # its name in the output, which no other has
    mask: np.ndarray
    split: str


@dataclass
class Part:
    """What one picture, or the whole, adds to an export."""

    files: dict[str, bytes]
    record: Any = None  # for `write_rest`
    losses: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Drawn:
    """A mask in its file's own numbering. A value named None is what no shape covers: background, if there is one."""

    values: np.ndarray
    names: Mapping[int, str | None]
    losses: tuple[str, ...] = ()


class Numbering(dict[str, int]):
    """Values from 1 for the classes of a file's shapes, in the order that they come."""

    def __missing__(self, name: str) -> int:
        if len(self) + 1 == UNLABELLED:
            raise ImageError(f"with background, its mask has more than the {UNLABELLED} classes that a project holds")
        return self.setdefault(name, len(self) + 1)

    def drawn(self, values: np.ndarray, losses: Iterable[str]) -> Drawn:
        return Drawn(values, {0: None, **{value: name for name, value in self.items()}}, tuple(losses))


@dataclass(frozen=True)
class Found:
    """A mask to import, which is only drawn once its picture, and so its size, is known."""

    stem: str
    draw: Callable[[Shape], Drawn]


class Format(Protocol):
    FLAT: bool  # whether its readers need all pictures in one folder

    def write_picture(self, item: Item, legend: Legend) -> Part: ...
    def write_rest(self, records: list[Any], legend: Legend) -> Part: ...
    def read(self, path: Path, legend: Legend) -> Iterator[Found]: ...


def check_size(given: Shape, shape: Shape) -> None:
    if tuple(given[:2]) != tuple(shape):
        raise ImageError(f"the mask is {given[1]} × {given[0]} pixels, but the picture is {shape[1]} × {shape[0]}")


def files_in(folder: Path, suffix: str) -> list[Path]:
    """All that are not hidden, whatever the letter case of the suffix. A file stands for itself."""
    if folder.is_file():
        return [folder]
    found = (path for path in folder.rglob("*") if path.suffix.lower() == suffix and path.is_file())
    return sorted(path for path in found if not any(part.startswith(".") for part in path.relative_to(folder).parts))


def stem_in(folder: Path, path: Path) -> str:
    return path.stem if path == folder else path.relative_to(folder).with_suffix("").as_posix()


def list_name(split: str) -> str:
    """What trainers call a split. With no splits, everything is for training."""
    return {"validation": "val"}.get(split, split or "train")
