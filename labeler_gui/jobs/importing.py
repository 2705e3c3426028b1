"""Masks from other tools' files."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..engine.threads import each
from ..errors import ImageError, LabelerError
from ..formats import png
from ..formats.exchange import Drawn, Found
from ..formats.pictures import picture_shape
from ..formats.shapes import present
from ..formats.text import reading
from ..names import BACKGROUND, UNLABELLED, folded
from ..project import masks
from ..project.edits import Seen
from ..project.project import Project
from .exchange import legend, mask_format
from .opening import finder
from .plan import Plan
from .progress import Job, gather

_SAMPLE, _FEWEST = 30, 3  # masks that are checked against their tags


@dataclass(frozen=True)
class _Read:
    packed: bytes
    names: Mapping[int, str | None]  # of the values that it holds
    losses: tuple[str, ...]


def match_masks(plan: Plan, format: str, path: Path) -> dict[int, Found]:
    """Each picture's mask in a file or folder, not yet drawn."""
    project, pictures, matched = plan.project, finder(plan.project), dict[int, Found]()
    if not path.exists():
        raise LabelerError(f"{path} does not exist.")
    with reading(path):
        for found in mask_format(format).read(path, legend(project)):
            if (picture := plan.find(pictures, found.stem, is_stem=True)) in matched:
                plan.refused[found.stem] = (
                    f"{project.name(picture)} has another mask there too, {matched[picture].stem}"
                )
            elif picture is not None:
                matched[picture] = found
    if not matched:
        raise LabelerError(
            " ".join([f"{path} holds no {format} mask for any picture of this folder.", *plan.problems()])
        )
    if format == "png" and not (png.class_list(path) or project.options.get("ids_listed")):
        _check_numbering(project, matched, path)
    return matched


def _check_numbering(project: Project, matched: Mapping[int, Found], path: Path) -> None:
    """Ids that no list gave follow the order of typing. The tags tell whether unnamed masks share them."""
    tagged, agreeing = [picture for picture in matched if project.work(picture).tags], []
    for picture in tagged[:: len(tagged) // _SAMPLE + 1]:
        with suppress(LabelerError):
            held = drawn(matched[picture], project.path(picture)).names.keys() - {project.background}
            tags = set(project.work(picture).tags)
            agreeing.append(held <= tags or tags <= held)
    if len(agreeing) >= _FEWEST and 2 * sum(agreeing) < len(agreeing):
        raise LabelerError(
            f"Read as this project's ids, the masks in {path} contradict their pictures' tags. "
            "Put a classes.txt beside them, with one name a line from id 0."
        )


def drawn(found: Found, picture: Path) -> Drawn:
    """The mask, with a name for just the values that it holds."""
    with reading("its mask"):
        mask = found.draw(picture_shape(picture))
    values = [value for value in present(mask.values) if value != UNLABELLED]
    if strange := [value for value in values if value not in mask.names]:
        raise ImageError(f"the mask holds the value {strange[0]}, which is no class's id")
    return Drawn(mask.values, {value: mask.names[value] for value in values}, mask.losses)


def plan_masks(project: Project, format: str, path: Path) -> Job[Plan]:
    plan = Plan(project, f"Import {format} masks")
    yield from add_masks(plan, match_masks(plan, format, path))
    return plan


def add_masks(plan: Plan, matched: dict[int, Found]) -> Job[None]:
    project, read = plan.project, dict[int, _Read]()

    def draw(picture: int) -> tuple[int, _Read | str]:
        try:
            mask = drawn(matched[picture], project.path(picture))
            return picture, _Read(masks.pack(mask.values), mask.names, mask.losses)
        except LabelerError as error:
            return picture, str(error)

    def keep(pair: tuple[int, _Read | str]) -> None:
        if isinstance(pair[1], str):
            plan.refused[project.name(pair[0])] = pair[1]
        else:
            read[pair[0]] = pair[1]
            plan.losses.update(pair[1].losses)

    yield from gather("Reading masks", each(draw, matched), len(matched), keep)
    uncovered = UNLABELLED if project.background is None else project.background
    labels = {name: uncovered if name is None else plan.label(name) for name in _names_in_order(read)}

    def renumber(picture: int) -> tuple[int, Seen, bool]:
        table, work = np.full(256, UNLABELLED, np.uint8), project.work(picture)
        table[list(read[picture].names)] = own = [labels[name] for name in read[picture].names.values()]
        mask = table[masks.unpack(read[picture].packed)]
        return (
            picture,
            Seen(mask.shape, masks.pack(mask), tuple(own)),
            bool(work.mask) and np.array_equal(project.mask(work), mask),
        )

    def compare(found: tuple[int, Seen, bool]) -> None:
        (picture, seen, same), work = found, project.work(found[0])
        if not (same and work.approved):
            plan.masks[picture] = seen
            plan.conflicts += [picture] if work.edited and not same else []

    yield from gather("Comparing", each(renumber, read), len(read), compare)


def _names_in_order(read: Mapping[int, _Read]) -> Iterator[str | None]:
    """New classes get their ids in the order of the file's own."""
    numbered = {(value, name) for mask in read.values() for value, name in mask.names.items()}
    for _, name in sorted(numbered, key=lambda pair: (folded(pair[1] or "") != BACKGROUND, pair[0], pair[1] or "")):
        yield name
