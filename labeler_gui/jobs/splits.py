"""Seeded train, validation and test lists, balanced by class, with duplicates kept on one side."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from ..errors import LabelerError
from ..project import edits
from ..project.project import Project
from ..project.records import SPLITS
from .duplicates import find_duplicates
from .progress import Job


def split(project: Project, shares: Sequence[float], seed: int) -> Job[dict[str, int]]:
    if len(shares) != len(SPLITS) or min(shares) < 0 or not 0 < sum(shares) < float("inf"):
        raise LabelerError("The shares must be three numbers, for train, validation and test, and none below zero.")
    pictures = project.included()
    groups = yield from find_duplicates(project, pictures, {})
    grouped = {picture for group in groups for picture in group}
    groups += [[picture] for picture in pictures if picture not in grouped]
    tags = [[tag for picture in group for tag in project.work(picture).tags] for group in groups]
    sides = stratified(tags, [len(group) for group in groups], np.array(shares) / sum(shares), seed)
    with project.change("Split"):
        for group, side in zip(groups, sides, strict=True):
            edits.mark(project, group, "", split=SPLITS[side])
    counts = Counter(project.work(picture).split for picture in pictures)
    return {name: counts[name] for name in SPLITS if counts[name]}


def stratified(tags: Sequence[Sequence[int]], sizes: Sequence[int], shares: np.ndarray, seed: int) -> list[int]:
    """Groups with rare classes choose first, and each goes to the side that most lacks its classes, and pictures."""
    uses = Counter(tag for own in tags for tag in own)
    lacking = {tag: (shares * count).tolist() for tag, count in uses.items()}
    total = sum(sizes)
    room, sides = (shares * total).tolist(), [0] * len(tags)
    shuffled = np.random.default_rng(seed).permutation(len(tags)).tolist()
    open_sides = np.flatnonzero(shares).tolist()
    for group in sorted(shuffled, key=lambda group: min((uses[tag] for tag in tags[group]), default=total + 1)):
        needs = [(lacking[tag], uses[tag]) for tag in tags[group]] + [(room, total)]
        side = sides[group] = max(
            open_sides, key=lambda side: sum((need[side] - 0.5) / count for need, count in needs) / shares[side]
        )
        room[side] -= sizes[group]
        for tag in tags[group]:
            lacking[tag][side] -= 1
    return sides
