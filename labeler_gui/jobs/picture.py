"""One picture's pixels and features. Each is worked out, or read from the cache, when it is first needed."""

from functools import cached_property
from pathlib import Path

import numpy as np

from ..engine import archive
from ..engine.arrays import within
from ..engine.describe import Description, describe, word_scores
from ..engine.settings import Settings
from ..engine.subject import Subject, Touch
from ..errors import ImageError
from ..formats.pictures import Decoded, picture_shape, read_picture
from ..project import masks
from ..project.cache import Cache
from ..project.project import Project
from ..project.records import Work

ENGINE = 3  # part of every cache key: raise it when the engine's results change


def cache_key(*parts: object) -> str:
    return masks.digest(repr((ENGINE, *parts)).encode())


def content_digest(path: Path) -> str:
    try:
        return masks.digest(path.read_bytes())
    except FileNotFoundError:
        raise ImageError("the file is missing") from None
    except OSError as error:
        raise ImageError(f"it cannot be read ({error.strerror})") from error


class Picture:
    def __init__(self, path: Path, digest: str, cache: Cache, settings: Settings) -> None:
        self.path = path
        self._digest = digest
        self.cache = cache
        self.settings = settings

    @staticmethod
    def of(project: Project, key: int, settings: Settings) -> Picture:
        return Picture(project.path(key), project.files[key].digest, project.cache, settings)

    @cached_property
    def digest(self) -> str:
        return self._digest or content_digest(self.path)

    @cached_property
    def decoded(self) -> Decoded:
        return read_picture(self.path)

    @cached_property
    def small(self) -> np.ndarray:
        return within(self.decoded.pixels)

    @cached_property
    def description(self) -> Description:
        if stored := self.cache.get("features", self._key):
            return archive.loads(Description, stored)
        description = describe(self.small, self.settings)
        self.cache.put("features", self._key, archive.dumps(description))
        return description

    @cached_property
    def words(self) -> np.ndarray | None:
        """None if the file can no longer be read: learning goes on, and the picture is named when it is labelled."""
        if not (stored := self.cache.get("features", key := cache_key(self._key, "words"))):
            try:  # learning holds many pictures, and none of their pixels
                small = self.small if "decoded" in vars(self) else within(read_picture(self.path).pixels)
            except ImageError:
                return None
            self.cache.put("features", key, stored := word_scores(small, self.description).tobytes())
        return np.frombuffer(stored, np.float16).reshape(len(self.description.areas), -1)

    def subject(self, key: int, work: Work, truth: np.ndarray | None = None) -> Subject:
        shape = np.array(work.shape or (picture_shape(self.path) if work.strokes else ()))
        touches = tuple(
            Touch(stroke.label, (np.array(stroke.points)[:, ::-1] + 0.5) / shape) for stroke in work.strokes
        )
        return Subject(self.description, work.tags, key, touches, truth, work.context, lambda: self.words)

    @cached_property
    def _key(self) -> str:
        return cache_key(self.digest, self.settings.up_to("describe"))
