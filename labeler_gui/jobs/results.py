"""A picture's mask as the cache keeps it, and the few numbers that lists, filters and the audit need of it."""

import json
from dataclasses import asdict, dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from ..names import UNLABELLED
from ..project.project import Project
from .picture import ENGINE

LOOK = 64


class Crop(NamedTuple):
    """One region of a class."""

    label: int
    box: tuple[float, ...]  # left, top, right and bottom, from 0 to 1
    typical: float  # the classifier's score for its class


@dataclass(frozen=True, slots=True)
class Summary:
    stamp: str  # names all that the mask depends on
    tags: tuple[int, ...]  # as they were then
    pixels: dict[int, int]  # by class
    doubt: float  # from 0 to 1: about the share of the picture that may be wrong
    presence: bytes  # by class id, out of 255: how surely the class is in the picture
    context: str
    crops: tuple[Crop, ...]
    look: bytes  # int8: pictures that look alike have a large dot product
    frames: int = 1  # in the file

    @property
    def unplaced(self) -> tuple[int, ...]:
        """The tags that got no pixels."""
        return tuple(tag for tag in self.tags if tag not in self.pixels)

    def present(self, label: int) -> float:
        return self.presence[label] / 255 if label < len(self.presence) else 0.5

    def suggested(self) -> tuple[int, ...]:
        """Classes that the picture seems to hold and has no tag for, the largest first."""
        if self.tags:
            return tuple(
                label for label, sureness in enumerate(self.presence) if sureness > 230 and label not in self.tags
            )
        least = sum(self.pixels.values()) / 100
        found = sorted(self.pixels, key=lambda label: -self.pixels[label])
        return tuple(label for label in found if label != UNLABELLED and self.pixels[label] > least)


@dataclass(frozen=True)
class Result:
    summary: Summary
    mask: bytes  # packed; empty for an edited picture, whose mask the project holds

    def save(self, project: Project, picture: int) -> None:
        text = json.dumps(asdict(self.summary), default=bytes.hex)
        project.cache.put("results", f"{picture:02}", _source(project, picture) + text.encode() + b"\n" + self.mask)

    def keep(self, project: Project, picture: int) -> None:
        """Save it, unless the same mask is there already, perhaps with a stamp that this one lacks."""
        if not (stored := Result.load(project, picture)) or (stored.mask, stored.summary.pixels) != (
            self.mask,
            self.summary.pixels,
        ):
            self.save(project, picture)

    def suits(self, project: Project, picture: int) -> bool:
        """Whether it may be shown, though a newer model could do better."""
        return self.summary.tags == project.work(picture).tags and self.summary.pixels.keys() <= {
            *project.names,
            UNLABELLED,
        }

    @staticmethod
    def suggestion(project: Project, picture: int) -> Result | None:
        """The engine's last mask for a picture, if it may still be shown."""
        result = Result.load(project, picture)
        return result if result and result.mask and result.suits(project, picture) else None

    @staticmethod
    def load(project: Project, picture: int) -> Result | None:
        stored, source = project.cache.get("results", f"{picture:02}"), _source(project, picture)
        if not (stored and stored.startswith(source)):
            return None
        text, _, mask = stored.removeprefix(source).partition(b"\n")
        values = json.loads(text)
        values["tags"] = tuple(values["tags"])
        values["pixels"] = {int(k): v for k, v in values["pixels"].items()}
        values["crops"] = tuple(Crop(label, tuple(box), typical) for label, box, typical in values["crops"])
        values.update({name: bytes.fromhex(values[name]) for name in ("presence", "look")})
        return Result(Summary(**values), mask)


def _source(project: Project, picture: int) -> bytes:
    return b"%d %d %d\n" % (ENGINE, project.files[picture].size, project.files[picture].modified)


def look(vector: np.ndarray) -> bytes:
    projected = vector @ _projection(len(vector))
    return bytes(np.round(projected * 127 / (np.abs(projected).max() + 1e-9)).astype(np.int8))


@cache
def _projection(size: int) -> np.ndarray:
    return np.linalg.qr(np.random.default_rng(0).normal(size=(size, LOOK)))[0].astype(np.float32)
