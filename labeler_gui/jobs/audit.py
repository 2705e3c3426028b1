"""What may be wrong with a collection, the most suspicious first."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from difflib import SequenceMatcher
from itertools import combinations
from typing import Any

from ..engine.vocabulary import concept
from ..names import folded
from ..project.project import Project
from .duplicates import find_duplicates
from .findings import KINDS, LIKELY, Duplicates, Finding, Inseparable, MissingTag, Spellings, Unreadable, WrongTag
from .labelling import Labeller
from .progress import Job, counted
from .results import Summary

_LEAST_LISTED = 0.25  # after the likely tag faults, a list goes on until it is this share of the pictures
_UNPLACED = 0.1  # the least score of a tag that got no pixels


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
        *(Unreadable((picture,), (), cause) for picture, cause in (missing | labeller.failures | unreadable).items()),
    ]
    return [finding for finding in findings if finding.is_open(project)]


def tag_faults(project: Project, summaries: Mapping[int, Summary]) -> Iterator[Finding]:
    names = {label: name for label, name in project.names.items() if label != project.background}
    for kind, tagged in ((WrongTag, True), (MissingTag, False)):
        ranked = sorted(
            (-score, picture, label)
            for picture, summary in summaries.items()
            for label in (summary.tags if tagged else range(len(summary.presence)))
            if label in names
            and (tagged or label not in summary.tags)
            and (score := _suspicion(project, picture, summary, label, tagged)) > 0.02
        )
        for rank, (score, picture, label) in enumerate(ranked):
            if -score <= LIKELY and rank >= _LEAST_LISTED * len(summaries):
                break
            yield kind(
                (picture,), (label,), _evidence(summaries[picture], label, names[label], tagged), round(-score, 3)
            )


def as_json(project: Project, findings: list[Finding]) -> dict[str, list[Any]]:
    lists: dict[str, list[Any]] = {kind: [] for kind in KINDS}
    for finding in findings:
        tags = [project.names[label] for label in finding.labels]
        lists[finding.kind].append(finding.as_json([*map(project.name, finding.pictures)], tags))
    return lists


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
    return Duplicates(
        tuple(group),
        (),
        "The files are identical." if same else "They look the same: resized or saved again.",
    )


def _spellings(project: Project) -> Iterator[Finding]:
    uses = Counter(tag for work in list(project.works.values()) for tag in work.tags)
    names = project.names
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
            yield Spellings((), (first, second), f"{evidence} may mean the same.")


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
            yield Inseparable((clearest,), tuple(tags), f"{evidence} One click on either, here, tells them apart.")
