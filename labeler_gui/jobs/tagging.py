"""Tags and clicks from users' files, and tags back to a table."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

from ..engine.threads import each
from ..errors import ImageError, LabelerError
from ..formats.keywords import SOURCES
from ..formats.pictures import picture_shape
from ..formats.tables import read_points, read_tags, tags_bytes
from ..names import folded
from ..project.project import Project
from ..project.records import Stroke
from .opening import finder
from .plan import Plan
from .progress import Job, gather


def plan_table(project: Project, path: Path, replace: bool = False) -> Plan:
    plan, pictures = Plan(project, "Import tags", replaces_tags=replace), finder(project)
    for name, tags in read_tags(path, pictures, set(map(folded, project.names.values()))):
        if (picture := plan.find(pictures, name)) is not None:
            plan.tags.setdefault(picture, []).extend(map(plan.label, tags))
    return plan


def find_keywords(project: Project, source: str) -> Job[tuple[dict[int, list[str]], dict[str, str]]]:
    """The words that each picture has in one of `SOURCES`, and why some could not be read."""
    found: dict[int, list[str]] = {}
    refused: dict[str, str] = {}

    def read(picture: int) -> None:
        try:
            found[picture] = SOURCES[source](project.path(picture), project.name(picture))
        except LabelerError as error:
            refused[project.name(picture)] = str(error)

    pictures = project.included()
    yield from gather("Reading tags", each(read, pictures), len(pictures), lambda _: None)
    return {picture: found[picture] for picture in pictures if found.get(picture)}, refused


def keyword_counts(found: Mapping[int, list[str]]) -> list[tuple[str, int]]:
    """Each word as it is first spelled, and how many pictures have it, the commonest first."""
    spelled = {folded(word): word for words in reversed(list(found.values())) for word in words}
    counts = Counter(key for words in found.values() for key in dict.fromkeys(map(folded, words)))
    return [(spelled[key], count) for key, count in counts.most_common()]


def plan_keywords(project: Project, found: Mapping[int, list[str]], chosen: Iterable[str] | None = None) -> Plan:
    plan = Plan(project, "Import tags")
    wanted = None if chosen is None else set(map(folded, chosen))
    for picture, words in found.items():
        plan.tags[picture] = [plan.label(word) for word in words if wanted is None or folded(word) in wanted]
    return plan


def plan_points(project: Project, path: Path) -> Plan:
    plan, pictures = Plan(project, "Import clicks"), finder(project)
    clicks: dict[tuple[int, int, int], str] = {}
    for point in read_points(path, pictures):
        if (picture := plan.find(pictures, point.picture)) is not None:
            clicks[picture, point.x, point.y] = point.label
    for (picture, x, y), name in clicks.items():
        try:
            shape = picture_shape(project.path(picture))
            if not (x < shape[1] and y < shape[0]):
                raise ImageError(f"the click at ({x}, {y}) lies outside its {shape[1]} × {shape[0]} pixels")
            if (stroke := Stroke(plan.label(name), ((x, y),))) not in project.work(picture).strokes:
                plan.strokes.append((picture, stroke, shape))
        except ImageError as error:
            plan.refused[project.name(picture)] = str(error)
    return plan


def tag_table(project: Project, pictures: Collection[int]) -> bytes:
    names = project.names
    return tags_bytes(
        (project.name(picture), [names[tag] for tag in project.work(picture).tags]) for picture in pictures
    )
