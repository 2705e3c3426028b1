"""Small pictures with their masks drawn on, made on worker threads for whatever is in view."""

from collections import OrderedDict
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QImage

from ..errors import LabelerError
from ..formats.pictures import read_picture
from ..jobs.labelling import final_mask
from ..jobs.picture import Picture
from ..jobs.results import Result
from ..jobs.views import Layer, blended, class_palette, fitted
from ..project.database import Key
from ..project.records import File
from .lane import Lane, Work
from .session import Session
from .widgets import qimage

_SIDE, _KEPT, _WAITING = 256, 400, 150


class Thumb(NamedTuple):
    picture: int
    box: tuple[float, ...] | None = None  # a crop, with no overlay
    patch: int | None = None  # only this patch is marked


class Thumbnails(QObject):
    arrived = Signal()

    def __init__(self, session: Session, *gives_way_to: Lane) -> None:
        super().__init__()
        self.session = session
        self.project = session.project
        self._lane = session.lane("thumbnails", *gives_way_to)
        self._images: OrderedDict[Thumb, QImage | None] = OrderedDict()
        self._fresh: set[Thumb] = set()
        self._wanted: list[Thumb] = []
        self._plain = lru_cache(200)(self._read)
        self._announce = session.debounced(30, self.arrived.emit)
        session.summarised.connect(self._forget)
        session.changed.connect(self._follow)

    def get(self, thumb: Thumb) -> QImage | None:
        """The last that was made, which may be out of date until the next arrives."""
        if thumb not in self._fresh:
            self._fresh.add(thumb)
            self._wanted.append(thumb)
            while len(self._wanted) > _WAITING:  # scrolled past
                self._fresh.discard(self._wanted.pop(0))
            self._work()
        return self._images.get(thumb)

    def _work(self, _: object = None) -> None:
        if self._wanted and not self._lane.busy:
            self._lane.start(self._make(), self._take, self._work, self._work)

    def _make(self) -> Work:
        yield None  # the rest of what is in view is being asked for
        while self._wanted:
            batch = self._wanted[-12:]
            del self._wanted[-len(batch) :]
            for thumb in batch:
                try:
                    yield thumb, qimage(self._drawn(thumb))
                except LabelerError as error:
                    self.session.failures[thumb.picture] = str(error)
                    yield thumb, None

    def _read(self, file: File) -> np.ndarray:
        return fitted(read_picture(self.project.root / file.path, _SIDE).pixels, _SIDE)

    def _drawn(self, thumb: Thumb) -> np.ndarray:
        project, file = self.project, self.project.files[thumb.picture]
        if thumb.box:
            pixels = read_picture(project.path(thumb.picture), 4 * _SIDE).pixels
            left, top, right, bottom = (np.array(thumb.box) * np.tile(pixels.shape[1::-1], 2)).astype(int)
            return fitted(pixels[top : bottom + 1, left : right + 1], _SIDE, enlarge=True)
        plain = self._plain(file)
        if thumb.patch is not None:
            patches = Picture.of(project, thumb.picture, project.settings).description.patch_map
            return blended(
                plain,
                Layer((patches != thumb.patch).view(np.uint8), np.array([[0] * 4, [0, 0, 0, 255]], np.uint8)),
                0.55,
            )
        if project.work(thumb.picture).mask:
            return blended(
                plain, Layer(project.mask(project.work(thumb.picture)), class_palette(project.classes), False)
            )
        if not (result := Result.suggestion(project, thumb.picture)):
            return plain
        return blended(plain, Layer(final_mask(project, thumb.picture, result), class_palette(project.classes), False))

    def _take(self, pair: tuple[Thumb, QImage | None]) -> None:
        self._images[pair[0]] = pair[1]
        self._images.move_to_end(pair[0])
        if len(self._images) > _KEPT:
            self._fresh.discard(self._images.popitem(last=False)[0])
        self._announce()

    def _forget(self, pictures: list[int]) -> None:
        self._fresh.difference_update(map(Thumb, pictures))
        self._announce()

    def _follow(self, keys: set[Key]) -> None:
        if len(keys) > _KEPT or any(kind == "class" for kind, _ in keys):
            self._fresh.intersection_update(self._wanted)
        self._forget(
            [key for kind, key in keys if kind in ("work", "file") and key is not None] if len(keys) <= _KEPT else []
        )
