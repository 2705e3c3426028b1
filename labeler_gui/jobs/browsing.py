"""Find, order and count a project's pictures."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from ..names import folded
from ..project.project import Project
from ..project.records import STATES
from .results import LOOK, Crop, Summary

Summaries = Mapping[int, Summary]
ORDERS = ("name", "most doubtful", "most confident", "most tags", "newest")
MARKS = ("flagged", "excluded", "train", "validation", "test")


@dataclass(frozen=True)
class Query:
    name: str = ""
    tag: int | None = None
    state: str = ""  # one of `STATES` or `MARKS`
    context: str = ""
    confidence: float = 1.0  # at most
    order: str = "name"
    like: int | None = None  # a picture: the most similar come first

    def run(self, project: Project, summaries: Summaries) -> list[int]:
        work, pictures = project.work, project.order

        def doubt(picture: int) -> float:
            return summary.doubt if (summary := summaries.get(picture)) and not work(picture).approved else 0.0

        text = folded(self.name)
        tests: list[tuple[object, Callable[[int], object]]] = [
            (text, lambda p: text in folded(project.name(p))),
            (self.tag is not None, lambda p: self.tag in work(p).tags),
            (
                self.state,
                lambda p: (
                    self.state in (work(p).state, work(p).split)
                    or (getattr(work(p), self.state, False) is True and self.state in MARKS)
                ),
            ),
            (self.context, lambda p: p in summaries and summaries[p].context == self.context),
            (self.confidence < 1, lambda p: p in summaries and 1 - doubt(p) <= self.confidence),
        ]
        pictures = [p for p in pictures if not project.files[p].missing or p in project.works]
        for _, test in filter(lambda pair: pair[0], tests):
            pictures = list(filter(test, pictures))
        if self.like is not None and self.like in summaries:
            return similar(self.like, [picture for picture in pictures if picture in summaries], summaries)
        keys: dict[str, Callable[[int], Any]] = {
            "most doubtful": lambda p: -doubt(p),
            "most confident": lambda p: (p not in summaries, doubt(p)),
            "most tags": lambda p: -len(work(p).tags),
            "newest": lambda p: -project.files[p].modified,
        }
        return sorted(pictures, key=keys[self.order]) if self.order in keys else pictures


@dataclass(frozen=True)
class Statistics:
    pictures: Counter[int]  # by tag
    pixels: Counter[int]  # by class, of the pictures that have a mask
    together: Counter[tuple[int, int]]
    states: dict[str, int]


def similar(picture: int, among: list[int], summaries: Summaries) -> list[int]:
    looks = (
        np.frombuffer(b"".join(summaries[other].look for other in (picture, *among)), np.int8)
        .reshape(-1, LOOK)
        .astype(np.float32)
    )
    return [
        among[row]
        for row in np.argsort(-(looks[1:] @ looks[0]) / (np.linalg.norm(looks[1:], axis=1) + 1e-9), kind="stable")
    ]


def crops(label: int, pictures: list[int], summaries: Summaries) -> list[tuple[int, Crop]]:
    """Every region of a class, the least typical first."""
    found = [
        (picture, crop)
        for picture in pictures
        if picture in summaries
        for crop in summaries[picture].crops
        if crop.label == label
    ]
    return sorted(found, key=lambda pair: pair[1].typical)


def review_queue(project: Project, pictures: list[int], summaries: Summaries, after: int) -> list[int]:
    """What is left to approve, the most doubtful first. Those not yet labelled follow, from `after` on."""
    at = pictures.index(after) if after in pictures else 0
    pictures = pictures[at:] + pictures[:at]
    waiting = [
        p for p in pictures if not ((work := project.work(p)).approved or work.excluded or project.files[p].missing)
    ]
    return sorted(waiting, key=lambda picture: -summaries[picture].doubt if picture in summaries else 1)


def statistics(project: Project, summaries: Summaries) -> Statistics:
    pictures, pixels = project.included(), Counter[int]()
    works = [project.work(picture) for picture in pictures]
    for picture in pictures:
        if picture in summaries and project.work(picture).state != "untagged":
            pixels.update(summaries[picture].pixels)
    states = Counter(work.state for work in works)
    return Statistics(
        Counter(tag for work in works for tag in work.tags),
        pixels,
        Counter(pair for work in works for pair in product(work.tags, work.tags)),
        {state: states[state] for state in STATES},
    )
