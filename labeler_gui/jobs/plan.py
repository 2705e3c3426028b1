"""What an import would change. It can be shown first, and is then applied as one undoable step."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field

from ..errors import LabelerError
from ..formats.folder import Finder
from ..names import folded, tidy
from ..project import classes, edits
from ..project.project import Project
from ..project.records import Stroke
from .progress import counted

_NAMED = 10


@dataclass
class Plan:
    project: Project
    title: str
    new_classes: dict[int, str] = field(default_factory=dict)
    tags: dict[int, list[int]] = field(default_factory=dict)
    replaces_tags: bool = False
    masks: dict[int, edits.Seen] = field(default_factory=dict)
    strokes: list[tuple[int, Stroke, tuple[int, ...]]] = field(default_factory=list)  # each with its picture's shape
    marks: dict[int, dict[str, bool]] = field(default_factory=dict)  # fields of the work, set last
    conflicts: list[int] = field(default_factory=list)  # pictures of `masks` that have another mask of their own
    unmatched: list[str] = field(default_factory=list)
    refused: dict[str, str] = field(default_factory=dict)
    losses: Counter[str] = field(default_factory=Counter)

    def __post_init__(self) -> None:
        self._ids = {folded(name): label for label, name in self.project.names.items()}

    def label(self, name: str) -> int:
        """The id that a class has, or will have."""
        if (key := folded(name)) not in self._ids:
            self._ids[key] = label = classes.next_id(self.project, name, self.new_classes)
            self.new_classes[label] = tidy(name)
        return self._ids[key]

    def find(self, finder: Finder, name: str, is_stem: bool = False) -> int | None:
        """The picture that a name means. One that means none, or several, is noted."""
        found = finder.find(name, is_stem)
        if len(found) == 1:
            return min(found)
        if found:
            self.refused[name] = "it could mean " + " or ".join(sorted(map(self.project.name, found))[:3])
        else:
            self.unmatched.append(name)
        return None

    def retagged(self) -> dict[int, tuple[int, ...]]:
        """The new tags of each picture whose tags would change."""
        work = self.project.work
        wanted = {
            picture: tuple(dict.fromkeys((*(() if self.replaces_tags else work(picture).tags), *tags)))
            for picture, tags in self.tags.items()
        }
        return {picture: tags for picture, tags in wanted.items() if set(tags) != set(work(picture).tags)}

    def changes(self) -> list[str]:
        lines = [
            self.new_classes
            and f"Adds {counted(len(self.new_classes), 'class')}: {_listed(self.new_classes.values())}",
            (retagged := self.retagged()) and f"Changes the tags of {counted(len(retagged), 'picture')}",
            self.masks and f"Brings {counted(len(self.masks), 'mask')}",
            self.strokes and f"Adds {counted(len(self.strokes), 'click')}",
        ]
        return [line for line in lines if isinstance(line, str)] or ["Changes nothing"]

    def problems(self) -> list[str]:
        lines = [f"{name}: {cause}" for name, cause in self.refused.items()]
        if unmatched := dict.fromkeys(self.unmatched):
            lines.append(f"No picture matches {counted(len(unmatched), 'name')}: {_listed(unmatched)}")
        return lines + [f"{loss} ({counted(count, 'picture')})" for loss, count in self.losses.items()]

    def apply(self, overwrite: Collection[int] = ()) -> None:
        """A picture in conflict keeps its own mask unless it is in `overwrite`."""
        project, kept = self.project, set(self.conflicts).difference(overwrite)
        with project.change(self.title):
            for label, name in self.new_classes.items():
                if classes.ensure(project, name) != label:
                    raise LabelerError("The classes have changed since the import was read. Import it again.")
            for picture, tags in self.retagged().items():
                edits.set_tags(project, picture, tags)
            for picture, seen in self.masks.items():
                if picture not in kept:
                    edits.take_mask(project, picture, seen)
            for picture, stroke, shape in self.strokes:
                edits.add_stroke(project, picture, stroke, edits.Seen(shape))
            for picture, values in self.marks.items():
                if picture not in kept:
                    edits.mark(project, [picture], self.title, **values)


def _listed(names: Collection[str]) -> str:
    return ", ".join(list(names)[:_NAMED]) + (f" and {len(names) - _NAMED:,} more" if len(names) > _NAMED else "")
