"""Label pictures that are already in memory. Nothing is stored."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from ..engine.arrays import within
from ..engine.describe import describe, word_scores
from ..engine.learn import fit
from ..engine.pipeline import Inference
from ..engine.settings import Settings
from ..engine.subject import Subject
from ..engine.threads import each
from ..formats.pictures import MOST_PIXELS
from ..names import BACKGROUND, UNLABELLED, folded, tidy
from ..project.records import Work
from .learning import references


@dataclass(frozen=True)
class Labelled:
    masks: list[np.ndarray]  # uint8 class ids, each the size of its picture
    classes: list[str]  # by id


def label(
    images: Sequence[np.ndarray], tags: Sequence[Sequence[str]], classes: Sequence[str] | None = None, **settings: Any
) -> Labelled:
    """Turn HxWx3 uint8 RGB pictures, and a list of tags for each, into masks.

    `classes` fixes the ids, and decides whether there is a background. Without it, id 0 is "background" and the tags
    follow as they first appear. A picture with no tags may get any class. Keywords change settings: `preset="paper"`.
    """
    chosen = Settings().changed(settings)
    images = [_checked(image, index) for index, image in enumerate(images)]
    if len(images) != len(tags) or any(isinstance(names, str) for names in (*tags, classes)):
        raise ValueError("tags must hold one list of names for each picture, and classes must be a list of names")
    names, labels = _numbered(tags, classes)
    if images and not any(labels):
        raise ValueError("at least one picture must have a tag")

    def subject(index: int) -> Subject:
        description = describe(within(images[index]), chosen)
        words = cache(lambda: word_scores(within(images[index]), description))
        return Subject(description, labels[index], index, words=words)

    teachers = references({index: Work(own) for index, own in enumerate(labels) if own})
    subjects = dict(zip(teachers, each(subject, teachers), strict=True))
    model = fit(list(subjects.values()), dict(enumerate(names)), chosen)

    def mask(index: int) -> np.ndarray:
        small = within(images[index])
        return Inference(subjects.get(index) or subject(index), small, model).finish(chosen).mask(small, images[index])

    return Labelled(list(each(mask, range(len(images)))), names)


def _checked(image: np.ndarray, index: int) -> np.ndarray:
    image = np.asarray(image)
    if image.ndim != 3 or image.shape[2] != 3 or image.dtype != np.uint8 or not 0 < image.size <= 3 * MOST_PIXELS:
        limit = f"at most {MOST_PIXELS // 10**6} megapixels"
        raise ValueError(f"picture {index} must be HxWx3 uint8 of {limit}, not {image.shape} {image.dtype}")
    return np.ascontiguousarray(image)


def _numbered(tags: Sequence[Sequence[str]], classes: Sequence[str] | None) -> tuple[list[str], list[tuple[int, ...]]]:
    names = [BACKGROUND] if classes is None else list(classes)
    ids = {folded(name): label for label, name in enumerate(names)}
    if len(ids) < len(names):
        raise ValueError("classes lists a name twice")
    for tag in (tag for own in tags for tag in own if folded(tag) not in ids):
        if classes is not None or not tidy(tag):
            raise ValueError(f"the tag {tag!r} is not one of the classes")
        ids[folded(tag)] = len(names)
        names.append(tidy(tag))
    if len(names) > UNLABELLED:
        raise ValueError(f"there may be at most {UNLABELLED} classes")
    return names, [tuple(dict.fromkeys(ids[folded(tag)] for tag in own)) for own in tags]
