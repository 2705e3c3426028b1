"""The immutable records that a project is made of, and their stored form."""

import json
from dataclasses import MISSING, dataclass, fields, replace
from typing import Any, NamedTuple

from ..names import UNLABELLED

ERASE = -1
STATES = ("untagged", "suggested", "edited", "approved")
SPLITS = ("train", "validation", "test")


@dataclass(frozen=True, slots=True)
class File:
    """Facts about a picture on disk. They are not a person's work, so undo leaves them alone."""

    path: str  # relative, with forward slashes
    size: int
    modified: int  # nanoseconds
    digest: str = ""  # of the content, once it has been read
    missing: bool = False
    changed: bool = False  # since a person worked on it


@dataclass(frozen=True, slots=True)
class Class:
    name: str
    colour: str
    locked: bool = False
    hidden: bool = False
    becomes: int | None = None  # set once it is merged (the other class) or deleted (255). Its id is never reused

    @property
    def deleted(self) -> bool:
        return self.becomes == UNLABELLED


class Stroke(NamedTuple):
    """A smart click or scribble."""

    label: int
    points: tuple[tuple[int, int], ...]  # (x, y) in pixels of the displayed picture


class Stamp(NamedTuple):
    """An exact edit: the pixels of a bitmap take a label, or with `ERASE` lose the stamps before it."""

    label: int
    left: int
    top: int
    bitmap: str


@dataclass(frozen=True, slots=True)
class Work:
    """All that a person has said of one picture. Masks and bitmaps are named by their digests."""

    tags: tuple[int, ...] = ()
    shape: tuple[int, ...] = ()  # the picture's height and width when the edits were made
    strokes: tuple[Stroke, ...] = ()
    stamps: tuple[Stamp, ...] = ()
    base: str = ""  # the mask that the strokes correct; without one they correct the engine's own
    mask: str = ""  # the mask under the stamps; without one, the engine has yet to apply the strokes
    firm: bool = False  # it was approved or imported, so the base outlives changes of tags
    approved: bool = False
    flagged: bool = False
    excluded: bool = False
    split: str = ""
    context: str = ""  # the name of a pinned context
    dismissed: tuple[str, ...] = ()  # findings of the audit

    @property
    def edited(self) -> bool:
        return bool(self.strokes or self.stamps or self.firm)

    @property
    def blobs(self) -> set[str]:
        return {self.base, self.mask, *(stamp.bitmap for stamp in self.stamps)} - {""}

    @property
    def state(self) -> str:
        return STATES[3 if self.approved else 2 if self.edited else bool(self.tags)]

    def unsettled(self) -> Work:
        """The same edits, with no mask under them: the engine has to make one."""
        shape = self.shape if self.strokes or self.stamps else ()
        return replace(self, base="", mask="", firm=False, approved=False, shape=shape)


NO_WORK = Work()
_TYPES: dict[str, Any] = {"file": File, "class": Class, "work": Work}
_DEFAULTS = {kind: {field.name: field.default for field in fields(record)} for kind, record in _TYPES.items()}


def encode(kind: str, record: Any) -> str:
    if kind not in _TYPES:
        return json.dumps(record)
    values = ((name, getattr(record, name), default) for name, default in _DEFAULTS[kind].items())
    return json.dumps({name: value for name, value, default in values if default is MISSING or value != default})


def decode(kind: str, text: str) -> Any:
    values = json.loads(text)
    if kind == "work":
        values["strokes"] = [Stroke(label, tuple(map(tuple, points))) for label, points in values.get("strokes", ())]
        values["stamps"] = [Stamp(*stamp) for stamp in values.get("stamps", ())]
        values = {name: tuple(value) if isinstance(value, list) else value for name, value in values.items()}
    return values if kind == "option" else _TYPES[kind](**values)
