"""What a person can do to pictures. Each function is one undo step, or a part of the step that calls it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..names import UNLABELLED
from . import masks
from .project import Project
from .records import ERASE, Stamp, Stroke, Work


@dataclass(frozen=True)
class Seen:
    """What the person is looking at. Their first edit keeps it, so that nothing shifts under them afterwards."""

    shape: tuple[int, ...]
    mask: bytes | None = None  # packed, and without the exact edits
    tags: tuple[int, ...] = ()  # the classes in it, which an untagged picture adopts


def set_tags(project: Project, picture: int, tags: Iterable[int]) -> None:
    with project.change("Change tags"):
        work = project.work(picture)
        if (wanted := tuple(dict.fromkeys(tags))) != work.tags:
            new = replace(work, tags=wanted)
            project.put("work", picture, new if work.firm else new.unsettled())


def retag(project: Project, pictures: Iterable[int], add: Iterable[int] = (), remove: Iterable[int] = ()) -> None:
    add, remove = tuple(add), set(remove)
    with project.change("Change tags"):
        for picture in pictures:
            set_tags(project, picture, (tag for tag in project.work(picture).tags + add if tag not in remove))


def mark(project: Project, pictures: Iterable[int], title: str, **values: Any) -> None:
    """Set plain fields, such as `flagged`, `excluded` or `split`."""
    with project.change(title):
        for picture in pictures:
            project.put("work", picture, replace(project.work(picture), **values))


def set_option(project: Project, name: str, value: Any, title: str) -> None:
    with project.change(title):
        project.put("option", name, value or None)


def add_stroke(project: Project, picture: int, stroke: Stroke, seen: Seen) -> None:
    with project.change("Smart click"):
        work = _begun(project, picture, seen, stroke.label)
        strokes = (*(old for old in work.strokes if old.points != stroke.points), stroke)
        project.put("work", picture, replace(work, strokes=strokes, mask=""))


def add_stamp(project: Project, picture: int, label: int, left: int, top: int, bitmap: np.ndarray, seen: Seen) -> None:
    """Paint exactly. The eraser also takes back the smart strokes that it touches."""

    def touched(stroke: Stroke) -> bool:
        height, width = bitmap.shape
        return any(
            0 <= y - top < height and 0 <= x - left < width and bitmap[y - top, x - left] for x, y in stroke.points
        )

    if label == ERASE and not (project.work(picture).stamps or any(map(touched, project.work(picture).strokes))):
        return
    with project.change("Erase" if label == ERASE else "Paint"):
        work = _begun(project, picture, seen, label)
        if label == ERASE and any(map(touched, work.strokes)):
            strokes = tuple(stroke for stroke in work.strokes if not touched(stroke))
            work = replace(work, strokes=strokes, mask="" if strokes else work.base)
        if label != ERASE or work.stamps:
            work = replace(work, stamps=(*work.stamps, Stamp(label, left, top, project.store(masks.pack(bitmap)))))
        project.put("work", picture, work if work.edited else work.unsettled())


def approve(project: Project, picture: int, seen: Seen) -> None:
    """A click that the engine is still applying is approved too."""
    with project.change("Approve"):
        if seen.mask or project.work(picture).edited:
            project.put("work", picture, replace(_begun(project, picture, seen, UNLABELLED), firm=True, approved=True))


def take_mask(project: Project, picture: int, seen: Seen) -> None:
    """Replace a picture's mask and edits by a finished mask from elsewhere."""
    with project.change("Import a mask"):
        work = project.work(picture)
        project.put("work", picture, replace(_cleared(work), tags=_with_tags(project, work, seen.tags)))
        approve(project, picture, seen)


def rerun(project: Project, picture: int) -> None:
    """Have the engine label the picture afresh, under the same clicks and strokes."""
    with project.change("Run again"):
        project.put("work", picture, project.work(picture).unsettled())


def clear_edits(project: Project, picture: int) -> None:
    with project.change("Clear edits"):
        project.put("work", picture, _cleared(project.work(picture)))


def settle(project: Project, picture: int, asked: Work, mask: bytes) -> None:
    """Keep the engine's answer to some edits, unless they have changed since. It belongs to the edit's undo step."""
    with project.change(None):
        work = project.work(picture)
        if (
            not work.mask
            and work.edited
            and (work.tags, work.strokes, work.base) == (asked.tags, asked.strokes, asked.base)
        ):
            name = project.store(mask)
            project.put("work", picture, replace(work, mask=name, base=work.base if work.strokes else name))


def _with_tags(project: Project, work: Work, labels: Iterable[int]) -> tuple[int, ...]:
    classes = project.names.keys() - {project.background}
    added = (label for label in labels if label in classes)
    return tuple(dict.fromkeys((*work.tags, *added)))


def _cleared(work: Work) -> Work:
    return replace(work, strokes=(), stamps=()).unsettled()


def _begun(project: Project, picture: int, seen: Seen, label: int) -> Work:
    """The work, made ready for an edit with this label."""
    work = project.work(picture)
    if work.shape not in ((), seen.shape):  # the file has changed size: go on from the stretched mask on screen
        work = replace(_cleared(work), firm=bool(seen.mask))
    if not work.strokes and not work.mask and seen.mask:
        work = replace(work, base=(name := project.store(seen.mask)), mask=name)
    elif work.mask and not work.base and (seen.mask or work.firm):  # its clicks were applied to the engine's own mask
        work = replace(work, base=work.mask)
    tags = _with_tags(project, work, (*(() if work.tags else seen.tags), label))
    if project.files[picture].changed:
        project.put("file", picture, replace(project.files[picture], changed=False))
    return replace(work, tags=tags, shape=seen.shape, approved=False)
