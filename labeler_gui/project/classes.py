"""Changes to the classes. An id, once given, never shifts and is never given again."""

import colorsys
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

from ..engine.vocabulary import concept
from ..errors import LabelerError
from ..names import BACKGROUND, UNLABELLED, folded, tidy
from .project import Project
from .records import Class

MOST_CLASSES, LONGEST_NAME = 255, 200
# Okabe and Ito's colours, then Paul Tol's: both sets stay apart for colour-blind people.
_COLOURS = (
    "#e69f00", "#cc79a7", "#f0e442", "#d55e00", "#332288", "#882255", "#999933", "#44bb99", "#99ddff", "#aa4499",
    "#ee8866", "#bbcc33", "#56b4e9", "#009e73", "#0072b2", "#117733", "#ffaabb", "#663333", "#eedd88", "#225555",
)  # fmt: skip
_NATURAL = {"sky": "#56b4e9", "grass": "#009e73", "water": "#0072b2", "tree": "#117733", "vegetation": "#117733"}


def ensure(project: Project, name: str) -> int:
    """The id of the class with this name, which is added if need be."""
    if (found := project.label(name)) is not None:
        return found
    with project.change(f"Add {name}"):
        project.put("class", label := next_id(project, name), _new(project, name))
    return label


def next_id(project: Project, name: str, promised: Collection[int] = ()) -> int:
    """The id that a new class would get. Background, switched on again, gets its old id and its pixels back."""
    label = max((*project.classes, *promised), default=-1) + 1
    if folded(_checked(name)) == BACKGROUND:
        label = next(
            (old for old, entry in project.classes.items() if entry.deleted and folded(entry.name) == BACKGROUND), label
        )
    if label >= MOST_CLASSES:
        raise LabelerError(f"A project holds at most {MOST_CLASSES} classes, so {name!r} cannot be added.")
    return label


def declare(project: Project, names: Mapping[int, str]) -> None:
    """Take a list of classes by id. It may add to the stored ones, and it decides whether there is a background."""
    if max(names, default=0) >= MOST_CLASSES:
        raise LabelerError(f"A project holds at most {MOST_CLASSES} classes, and the list has {max(names) + 1}.")
    with project.change("Set the classes"):
        if list(project.classes) == [project.background] and not any(
            w.tags or w.edited for w in project.works.values()
        ):
            project.put("class", project.background, None)
        for label, name in names.items():
            stored, elsewhere = project.classes.get(label), project.label(name)
            if elsewhere not in (None, label):
                raise LabelerError(f"The list of classes gives {name!r} the id {label}, but it has the id {elsewhere}.")
            if stored and folded(stored.name) != folded(name):
                raise LabelerError(
                    f"The list of classes gives the id {label} to {name!r}, but it belongs to {stored.name!r}."
                )
            if stored and stored.becomes is not None and folded(name) != BACKGROUND:
                fate = "deleted" if stored.deleted else f"merged into {project.classes[stored.becomes].name!r}"
                raise LabelerError(f"The list of classes has {name!r}, which has since been {fate} in this project.")
            project.put("class", label, replace(stored, becomes=None) if stored else _new(project, name))
        set_background(project, BACKGROUND in map(folded, names.values()))
        project.put("option", "ids_listed", True)


def set_background(project: Project, wanted: bool) -> None:
    with project.change("Switch background " + ("on" if wanted else "off")):
        if wanted:
            ensure(project, BACKGROUND)
        elif project.background is not None:
            retire(project, project.background)


def update(project: Project, label: int, title: str, **values: Any) -> None:
    with project.change(title):
        project.put("class", label, replace(project.classes[label], **values))


def rename(project: Project, label: int, name: str) -> None:
    if project.label(name) not in (None, label):
        raise LabelerError(f"There is already a class called {name!r}. Merge the two instead.")
    update(project, label, f"Rename to {name}", name=_checked(name))


def retire(project: Project, label: int, into: int = UNLABELLED) -> None:
    """Merge a class into another, or delete it. Its pixels in approved masks become that class, or unlabelled."""
    merges, keeps_tag = into != UNLABELLED, into not in (UNLABELLED, project.background)
    with project.change(f"{'Merge' if merges else 'Delete'} {project.classes[label].name}"):
        drafts = ((picture, work) for picture, work in project.works.items() if work.mask and not work.firm)
        holders = {picture for picture, work in drafts if not merges and label in project.stored_mask(work.mask)}
        for other, entry in list(project.classes.items()):
            if label in (other, entry.becomes):
                project.put("class", other, replace(entry, becomes=into))
        for picture, work in list(project.works.items()):
            tags = dict.fromkeys(into if tag == label else tag for tag in work.tags if keeps_tag or tag != label)
            strokes = (
                s._replace(label=into) if s.label == label else s for s in work.strokes if merges or s.label != label
            )
            stamps = (stamp._replace(label=into) if stamp.label == label else stamp for stamp in work.stamps)
            new = replace(work, tags=tuple(tags), strokes=tuple(strokes), stamps=tuple(stamps))
            if new != work or picture in holders:
                project.put("work", picture, new if merges or work.firm else new.unsettled())


def _new(project: Project, name: str) -> Class:
    if folded(name) == BACKGROUND:
        return Class(_checked(name), "#000000")
    taken = {entry.colour for entry in project.classes.values() if entry.becomes is None}
    count = len(project.classes)
    spun = colorsys.hls_to_rgb(count * 0.618 % 1, (0.35, 0.55, 0.72)[count % 3], 0.75)
    spare = "#" + bytes(round(255 * part) for part in spun).hex()
    natural = _NATURAL.get(known.name if (known := concept(name)) else "", _COLOURS[0])
    return Class(_checked(name), next((colour for colour in (natural, *_COLOURS) if colour not in taken), spare))


def _checked(name: str) -> str:
    if not 0 < len(name := tidy(name)) <= LONGEST_NAME:
        raise LabelerError(f"A class's name must have from 1 to {LONGEST_NAME} characters: {name[:40]!r}.")
    return name
