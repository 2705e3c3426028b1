"""Decode pictures for the canvas, and keep the last few ready."""

from collections import OrderedDict
from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from ..engine.arrays import resampled
from ..formats.pictures import read_picture
from ..jobs.live import Live
from ..jobs.picture import Picture
from ..jobs.results import Result
from ..project import masks
from ..project.project import Project
from ..project.records import Work

_KEPT, _KEPT_PIXELS = 5, 110_000_000
_QUICK_FROM_BYTES, _QUICK_SIDE = 1_500_000, 1400


@dataclass(frozen=True)
class Pyramid:
    shape: tuple[int, ...]
    levels: list[np.ndarray]  # each half the size of the one before

    @staticmethod
    def of(pixels: np.ndarray, shape: tuple[int, ...]) -> Pyramid:
        levels = [pixels]
        while max(levels[-1].shape) > 1000 and min(levels[-1].shape[:2]) > 1:
            levels.append(cv2.resize(levels[-1], None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))
        return Pyramid(shape, levels)


@dataclass(frozen=True)
class Loaded:
    pyramid: Pyramid
    live: Live


@dataclass(frozen=True)
class Overlay:
    """A picture's mask at full size."""

    under: np.ndarray  # without the exact edits
    mask: np.ndarray  # the tools paint on this one
    packed: bytes  # `under`, as a first edit would keep it

    @staticmethod
    def of(project: Project, work: Work, under: np.ndarray, packed: bytes, shape: tuple[int, ...]) -> Overlay:
        mask = masks.stamped(under, work.stamps if work.shape == under.shape else (), project.blob)
        if mask.shape != shape:  # the file has changed size
            mask = resampled(mask, shape)
            return Overlay(mask.copy(), mask, masks.pack(mask))
        return Overlay(under, mask, packed)


class Loader:
    """Its methods run on worker threads."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self._kept: OrderedDict[object, Loaded] = OrderedDict()

    def load(self, key: int, quick: bool = False) -> Iterator[Pyramid | Loaded]:
        """With `quick`, a large JPEG first comes at a reduced size."""
        project, file, settings = self.project, self.project.files[key], self.project.settings
        name = key, file.path, file.size, file.modified, file.missing, settings.up_to("describe")
        if not (loaded := self._kept.pop(name, None)):
            picture = Picture.of(project, key, settings)
            if quick and file.size > _QUICK_FROM_BYTES:
                decoded = read_picture(picture.path, _QUICK_SIDE)
                if decoded.pixels.shape[:2] == decoded.shape:
                    picture.decoded = decoded
                else:
                    yield Pyramid(decoded.shape, [decoded.pixels])
            loaded = Loaded(Pyramid.of(picture.decoded.pixels, picture.decoded.shape), Live(project, key, picture))
        self._kept[name] = loaded
        while len(kept := list(self._kept.values())) > _KEPT or (
            len(kept) > 1 and sum(np.prod(one.pyramid.shape) for one in kept) > _KEPT_PIXELS
        ):
            self._kept.popitem(last=False)
        yield loaded

    def overlay(self, key: int, shape: tuple[int, ...]) -> Overlay | None:
        """The edited mask, or else the last suggestion for these same tags."""
        project, work = self.project, self.project.work(key)
        if name := work.mask or work.base:
            return Overlay.of(project, work, project.stored_mask(name), project.blob(name), shape)
        if not (result := Result.suggestion(project, key)):
            return None
        return Overlay.of(project, work, masks.unpack(result.mask), result.mask, shape)
