"""The kinds of fault that the audit finds, and how each is put right. Nothing is ever deleted from disk."""

from dataclasses import dataclass
from typing import Any, ClassVar

from ..project import classes, edits
from ..project.project import Project
from ..project.records import Work

LIKELY = 0.5


@dataclass(frozen=True)
class Finding:
    kind: ClassVar[str]  # its name in JSON, and in stored dismissals
    title: ClassVar[str]
    remedy: ClassVar[str]
    pictures: tuple[int, ...]
    labels: tuple[int, ...]
    evidence: str
    score: float = 1.0

    @property
    def likely(self) -> bool:
        return self.score > LIKELY

    @property
    def token(self) -> str:
        """What a dismissal is remembered by."""
        return " ".join(map(str, (self.kind, *self.labels, *self.pictures[1:])))

    def is_open(self, project: Project) -> bool:
        """Whether it still holds, as the project is now."""
        known = all(label in project.names for label in self.labels)
        return known and self.token not in self.dismissals(project) and self.holds([*map(project.work, self.pictures)])

    def holds(self, works: list[Work]) -> bool:
        return not any(work.excluded for work in works)

    def dismissals(self, project: Project) -> tuple[str, ...]:
        return project.work(self.pictures[0]).dismissed

    def dismiss(self, project: Project) -> None:
        edits.mark(project, self.pictures[:1], "Dismiss", dismissed=(*self.dismissals(project), self.token))

    def accept(self, project: Project) -> None:
        """Do what `remedy` says."""

    def as_json(self, images: list[str], tags: list[str]) -> Any:
        return {"image": images[0], "tag": tags[0], "score": self.score}


class WrongTag(Finding):
    kind, title, remedy = "wrong_tags", "Wrong tags", "Remove the tag"

    def holds(self, works: list[Work]) -> bool:
        return super().holds(works) and self.labels[0] in works[0].tags

    def accept(self, project: Project) -> None:
        edits.retag(project, self.pictures, remove=self.labels)


class MissingTag(Finding):
    kind, title, remedy = "missing_tags", "Missing tags", "Add the tag"

    @classmethod
    def dismissed_in(cls, work: Work, label: int) -> bool:
        return cls((), (label,), "").token in work.dismissed

    def holds(self, works: list[Work]) -> bool:
        return super().holds(works) and self.labels[0] not in works[0].tags

    def accept(self, project: Project) -> None:
        edits.retag(project, self.pictures, add=self.labels)


class Duplicates(Finding):
    """The copy to keep comes first."""

    kind, title, remedy = "duplicates", "Duplicates", "Exclude the copies"

    def holds(self, works: list[Work]) -> bool:
        return sum(not work.excluded for work in works) > 1

    def accept(self, project: Project) -> None:
        edits.mark(project, self.pictures[1:], "Exclude", excluded=True)

    def as_json(self, images: list[str], tags: list[str]) -> Any:
        return images


class Unreadable(Finding):
    kind, title, remedy = "unreadable", "Unreadable", "Exclude it"

    def accept(self, project: Project) -> None:
        edits.mark(project, self.pictures, "Exclude", excluded=True)

    def as_json(self, images: list[str], tags: list[str]) -> Any:
        return {"image": images[0], "cause": self.evidence}


class _OfClasses(Finding):
    """Its dismissal belongs to the project, and not to a picture."""

    def dismissals(self, project: Project) -> tuple[str, ...]:
        return tuple(project.options.get("dismissed", ()))

    def dismiss(self, project: Project) -> None:
        edits.set_option(project, "dismissed", [*self.dismissals(project), self.token], "Dismiss")


class Spellings(_OfClasses):
    """The commoner class comes first."""

    kind, title, remedy = "spellings", "Spellings", "Merge them"

    def accept(self, project: Project) -> None:
        classes.retire(project, self.labels[1], into=self.labels[0])

    def as_json(self, images: list[str], tags: list[str]) -> Any:
        return tags


class Inseparable(_OfClasses):
    kind, title, remedy = "inseparable", "Always together", "Open the picture"

    def as_json(self, images: list[str], tags: list[str]) -> Any:
        return {"image": images[0], "tags": tags}


KINDS = {kind.kind: kind for kind in (WrongTag, MissingTag, Duplicates, Spellings, Inseparable, Unreadable)}
