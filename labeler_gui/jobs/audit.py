"""What may be wrong with a collection, the most suspicious first, and how each finding is put right."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import combinations
from typing import Any

from ..engine.vocabulary import concept
from ..names import folded
from ..project import classes, edits
from ..project.project import Project
from .duplicates import find_duplicates
from .labelling import Labeller
from .progress import Job, counted
from .results import Summary

KINDS = {
    "wrong_tags": "Wrong tags",
    "missing_tags": "Missing tags",
    "duplicates": "Duplicates",
    "spellings": "Spellings",
    "inseparable": "Always together",
    "unreadable": "Unreadable",
}
_LEAST_SCORE, _LEAST_LISTED = 0.5, 0.25  # all above the first score are listed, and at least this share of pictures
_UNPLACED = 0.1  # the least score of a tag that got no pixels


@dataclass(frozen=True)
class Finding:
    kind: str
    pictures: tuple[int, ...]
    labels: tuple[int, ...]
    evidence: str
    score: float = 1.0

    @property
    def token(self) -> str:
        """What a dismissal is remembered by."""
        others = self.pictures[1:] if self.kind == "duplicates" else ()
        return " ".join(map(str, (self.kind, *self.labels, *others)))

    @property
    def likely(self) -> bool:
        return self.score > _LEAST_SCORE

    @property
    def is_of_classes(self) -> bool:
        return self.kind in ("spellings", "inseparable")

    def dismissed(self, project: Project) -> bool:
        return self.token in (
            project.options.get("dismissed", ()) if self.is_of_classes else project.work(self.pictures[0]).dismissed
        )

    def dismiss(self, project: Project) -> None:
        if self.is_of_classes:
            edits.set_option(project, "dismissed", [*project.options.get("dismissed", ()), self.token], "Dismiss")
        else:
            edits.mark(
                project, self.pictures[:1], "Dismiss", dismissed=(*project.work(self.pictures[0]).dismissed, self.token)
            )

    def is_open(self, project: Project) -> bool:
        """Whether it still holds, as the project is now."""
        if self.dismissed(project) or any(label not in project.names for label in self.labels):
            return False
        works = [project.work(picture) for picture in self.pictures]
        if self.kind in ("wrong_tags", "missing_tags") and (self.labels[0] in works[0].tags) != (
            self.kind == "wrong_tags"
        ):
            return False
        return self.kind == "spellings" or sum(not work.excluded for work in works) > (self.kind == "duplicates")

    def accept(self, project: Project) -> None:
        """Nothing is deleted from disk: a duplicate or an unreadable file is only excluded."""
        if self.kind in ("wrong_tags", "missing_tags"):
            edits.retag(project, self.pictures, **{"add" if self.kind == "missing_tags" else "remove": self.labels})
        elif self.kind == "spellings":
            classes.retire(project, self.labels[1], into=self.labels[0])
        elif self.kind != "inseparable":
            edits.mark(project, self.pictures[self.kind == "duplicates" :], "Exclude", excluded=True)


def audit(labeller: Labeller) -> Job[list[Finding]]:
    project, summaries, unreadable = labeller.project, dict[int, Summary](), dict[int, str]()
    pictures = project.included()
    groups = yield from find_duplicates(project, pictures, unreadable)
    tagged = [picture for picture in pictures if project.work(picture).tags and picture not in unreadable]
    yield from labeller.label(tagged, lambda picture, result: summaries.update({picture: result.summary}))
    missing = {
        picture: "the file is missing"
        for picture in project.order
        if project.files[picture].missing and picture in project.works
    }
    findings = [
        *tag_faults(project, summaries),
        *(_duplicate(project, group) for group in groups),
        *_spellings(project),
        *_inseparable(project, summaries),
        *(
            Finding("unreadable", (picture,), (), cause)
            for picture, cause in (missing | labeller.failures | unreadable).items()
        ),
    ]
    return [finding for finding in findings if finding.is_open(project)]


def tag_faults(project: Project, summaries: Mapping[int, Summary]) -> Iterator[Finding]:
    names = {label: name for label, name in project.names.items() if label != project.background}
    for kind, tagged in (("wrong_tags", True), ("missing_tags", False)):
        ranked = sorted(
            (-score, picture, label)
            for picture, summary in summaries.items()
            for label in (summary.tags if tagged else range(len(summary.presence)))
            if label in names
            and (tagged or label not in summary.tags)
            and (score := _suspicion(project, picture, summary, label, tagged)) > 0.02
        )
        for rank, (score, picture, label) in enumerate(ranked):
            if -score <= _LEAST_SCORE and rank >= _LEAST_LISTED * len(summaries):
                break
            yield Finding(
                kind, (picture,), (label,), _evidence(summaries[picture], label, names[label], tagged), round(-score, 3)
            )


def as_json(project: Project, findings: list[Finding]) -> dict[str, list[Any]]:
    lists: dict[str, list[Any]] = {kind: [] for kind in KINDS}
    for finding in findings:
        images, tags = (
            [project.name(picture) for picture in finding.pictures],
            [project.names[label] for label in finding.labels],
        )
        lists[finding.kind].append(_entry(finding, images, tags))
    return lists


def _entry(finding: Finding, images: list[str], tags: list[str]) -> Any:
    match finding.kind:
        case "duplicates":
            return images
        case "spellings":
            return tags
        case "inseparable":
            return {"image": images[0], "tags": tags}
        case "unreadable":
            return {"image": images[0], "cause": finding.evidence}
    return {"image": images[0], "tag": tags[0], "score": finding.score}


def _suspicion(project: Project, picture: int, summary: Summary, label: int, tagged: bool) -> float:
    """An approved mask settles the matter."""
    sureness = float(label in summary.pixels) if project.work(picture).approved else summary.present(label)
    return max(1 - sureness, _UNPLACED * (label in summary.unplaced)) if tagged else sureness


def _evidence(summary: Summary, label: int, name: str, tagged: bool) -> str:
    sureness = f"The collection puts the chance of {name} here at {summary.present(label):.0%}"
    share = summary.pixels.get(label, 0) / sum(summary.pixels.values())
    return (
        f"{sureness}." if not tagged else f"{sureness}, and it got {f'{share:.1%} of the' if share else 'no'} pixels."
    )


def _duplicate(project: Project, group: list[int]) -> Finding:
    """The copy to keep comes first: the one with the most work, and then the largest."""
    files, work = project.files, project.work
    group = sorted(
        group, key=lambda picture: (not work(picture).approved, not work(picture).edited, -files[picture].size)
    )
    same = len({files[picture].digest for picture in group}) == 1
    return Finding(
        "duplicates",
        tuple(group),
        (),
        "The files are identical." if same else "They look the same: resized or saved again.",
    )


def _spellings(project: Project) -> Iterator[Finding]:
    uses, names = Counter(tag for work in list(project.works.values()) for tag in work.tags), project.names
    for first, second in combinations(sorted(names, key=lambda label: -uses[label]), 2):
        one, other = ("".join(filter(str.isalnum, folded(names[label]))) for label in (first, second))
        meanings = concept(names[first]), concept(names[second])
        differ = [digit for digit in one if digit.isdigit()] != [digit for digit in other if digit.isdigit()]
        if all(meanings) and one != other:
            alike = meanings[0] == meanings[1] and len(names[first].split()) == len(names[second].split()) == 1
        else:
            shuffled = len(one) > 3 and sorted(one) == sorted(other)
            alike = bool(one) and not differ and (shuffled or SequenceMatcher(None, one, other).ratio() >= 0.8)
        if alike:
            evidence = " and ".join(f"{names[label]} ({counted(uses[label], 'picture')})" for label in (first, second))
            yield Finding("spellings", (), (first, second), f"{evidence} may mean the same.")


def _inseparable(project: Project, summaries: Mapping[int, Summary]) -> Iterator[Finding]:
    """Tags that are on exactly the same pictures, where no click or mask has told them apart."""
    holders, twins, names = defaultdict(list), defaultdict(list), project.names
    for picture in sorted(summaries):
        for tag in project.work(picture).tags:
            holders[tag].append(picture)
    for tag, pictures in holders.items():
        twins[tuple(pictures)].append(tag)
    for shared, tags in twins.items():
        if len(tags) > 1 and len(shared) > 1 and not any(project.work(picture).edited for picture in shared):
            clearest = max(shared, key=lambda picture: min(summaries[picture].pixels.get(tag, 0) for tag in tags))
            both = " and ".join(names[tag] for tag in tags)
            evidence = f"{both} always come together, in {counted(len(shared), 'picture')}."
            yield Finding(
                "inseparable", (clearest,), tuple(tags), f"{evidence} One click on either, here, tells them apart."
            )
