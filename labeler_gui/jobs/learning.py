"""Learn the collection model from a project, or find it in the cache."""

import zlib
from collections import defaultdict
from collections.abc import Iterable
from contextlib import closing, suppress
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

from ..engine import archive
from ..engine.arrays import resampled
from ..engine.contexts import Context
from ..engine.describe import Description
from ..engine.knowledge import Measures
from ..engine.learn import Teaching, learn
from ..engine.model import Model
from ..engine.settings import Settings
from ..engine.subject import Subject
from ..engine.threads import each
from ..errors import ImageError
from ..project.files import note_digests
from ..project.project import Project
from ..project.records import Work
from .library import library_model
from .picture import Picture, cache_key, content_digest
from .progress import Job, Progress, gather
from .workers import Workers

MOST_REFERENCES = 800


@dataclass(frozen=True)
class Learned:
    model: Model
    key: str
    basis: tuple[object, ...]  # the settings that it was learned with
    teaching: str  # names the contexts, library, measures and background that it was given

    def is_behind(self, project: Project) -> bool:
        """Whether a person has since changed how it should be learned, and not only what from."""
        return (self.basis, self.teaching) != (project.settings.up_to("learn"), cache_key(_teaching_options(project)))

    def today(self, project: Project) -> Model:
        profiles = {int(label): tuple(profile) for label, profile in project.options.get("profiles", {}).items()}
        return self.model.knowing(project.names, profiles)


class Course:
    """What a model would be learned from at this moment. Its key names that model before it exists."""

    def __init__(self, project: Project, settings: Settings) -> None:
        self.project, self.settings, self.names = project, settings, project.names
        teachers = {
            picture: work
            for picture, work in list(project.works.items())
            if (work.tags or _teaches_mask(work)) and not (work.excluded or project.files[picture].missing)
        }
        self.works = {picture: teachers[picture] for picture in references(teachers)}
        self._options = _teaching_options(project)

    def key(self) -> Job[str]:
        yield from read_digests(self.project, self.works)
        return self._key()

    def learned(self, workers: Workers, known: Learned | None = None) -> Job[Learned]:
        project, key = self.project, (yield from self.key())
        if known and known.key == key:
            return known
        if stored := project.cache.get("models", key):
            return archive.loads(Learned, stored)
        subjects: list[Subject] = []

        def take(pair: tuple[int, Description | None]) -> None:
            if pair[1] is not None:
                subjects.append(self._subject(pair[0], pair[1]))

        described = workers.map(_described, project, self.settings, ((picture, None) for picture in self.works), {})
        yield from gather("Describing", described, len(self.works), take)
        with closing(learn(subjects, self.names, self.settings, self._teaching())) as learning:
            while True:
                try:
                    yield Progress("Learning", next(learning), 1)
                except StopIteration as end:
                    learned = Learned(end.value, key, self.settings.up_to("learn"), cache_key(self._options))
                    break
        stored = archive.dumps(learned)
        if all(project.path(picture).exists() for picture in self.works):  # or else the key would promise too much
            project.cache.put("models", key, stored)
            project.cache.put("notes", "latest", key.encode())
        return archive.loads(Learned, stored)  # laid out in memory as a later run will have it, so that sums agree

    def _key(self) -> str:
        lessons = [
            (
                picture,
                self.project.files[picture].digest,
                work.tags,
                work.strokes,
                _teaches_mask(work) and (work.mask, work.stamps),
            )
            for picture, work in self.works.items()
        ]
        return cache_key(self.settings.up_to("learn"), self.names, self.project.aliases(), lessons, self._options)

    def _subject(self, key: int, description: Description) -> Subject:
        project, work = self.project, self.works[key]
        picture = Picture.of(project, key, self.settings)
        picture.description = description
        truth = resampled(project.mask(work), picture.description.thumbnail.shape) if _teaches_mask(work) else None
        return picture.subject(key, work, truth)

    def _teaching(self) -> Teaching:
        contexts = [Context(name, tuple(members), wide) for name, members, wide in self._options["contexts"] or ()]
        measures = self._options["measures"]
        return Teaching(
            contexts,
            library_model(self.project, self.settings),
            archive.loads(Measures, self.project.blob(measures)) if measures else None,
        )


def latest(project: Project) -> Learned | None:
    """The model that was learned last, which the project may have outgrown."""
    stored = (key := project.cache.get("notes", "latest")) and project.cache.get("models", key.decode())
    return archive.loads(Learned, stored) if stored else None


def references(works: dict[int, Work]) -> list[int]:
    """A bounded choice, approved pictures first, in an order that more pictures do not upset.

    Classes take turns for one half, so that rare ones are learned. The other half is a plain sample: it shows which
    tags usually come together, without which those that seldom come apart are confused.
    """
    if len(works) <= MOST_REFERENCES:
        return sorted(works)
    order = sorted(works, key=lambda picture: (not works[picture].approved, zlib.crc32(picture.to_bytes(4))))
    queues = defaultdict(list)
    for picture in order:
        for tag in works[picture].tags or (-1,):
            queues[tag].append(picture)
    turns = zip_longest(*(queues[tag][:MOST_REFERENCES] for tag in sorted(queues)))
    balanced = list(dict.fromkeys(picture for turn in turns for picture in turn if picture is not None))
    return sorted(list(dict.fromkeys(balanced[: MOST_REFERENCES // 2] + order))[:MOST_REFERENCES])


def read_digests(project: Project, pictures: Iterable[int]) -> Job[None]:
    def digest(picture: int) -> tuple[int, str]:
        with suppress(ImageError):  # it is named when it is labelled
            return picture, content_digest(project.path(picture))
        return picture, ""

    if unread := [picture for picture in pictures if not project.files[picture].digest]:
        found: list[tuple[int, str]] = []
        yield from gather("Reading", each(digest, unread), len(unread), found.append)
        note_digests(project, dict(found))


def _teaching_options(project: Project) -> dict[str, Any]:
    options = {name: project.options.get(name) for name in ("contexts", "library", "library_labels", "measures")}
    return options | {"background": project.background}


def _teaches_mask(work: Work) -> bool:
    return work.firm and bool(work.mask)


def _described(picture: Picture, _: None) -> Description:
    return picture.description
