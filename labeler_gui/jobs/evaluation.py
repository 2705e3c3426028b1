"""Score the masks against true ones. The true masks reach nothing else."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import LabelerError
from ..formats.exchange import Found
from ..names import BACKGROUND, UNLABELLED
from .importing import drawn, match_masks
from .labelling import Labeller, final_mask
from .plan import Plan
from .progress import Job
from .results import Result


@dataclass
class Evaluation:
    names: dict[int, str]
    truth: Truth
    confusion: np.ndarray = field(default_factory=lambda: np.zeros((256, 256), np.int64))  # true by predicted
    accuracies: dict[int, float] = field(default_factory=dict)  # by picture
    taught: int = 0  # pictures left out because a person made their masks
    problems: list[str] = field(default_factory=list)

    @property
    def labels(self) -> list[int]:
        """The classes that the true masks hold."""
        return np.flatnonzero(self.confusion.sum(1)).tolist()

    def by_class(self) -> dict[int, dict[str, float]]:
        hits, true, given = np.diag(self.confusion), self.confusion.sum(1), self.confusion.sum(0)
        return {
            label: {
                "precision": float(hits[label] / max(given[label], 1)),
                "recall": float(hits[label] / true[label]),
                "iou": float(hits[label] / (true[label] + given[label] - hits[label])),
            }
            for label in self.labels
        }

    def overall(self) -> dict[str, float]:
        classes = list(self.by_class().values())
        means = {f"mean_{name}": float(np.mean([scores[name] for scores in classes])) for name in classes[0]}
        nearly = float(np.mean(np.array(list(self.accuracies.values())) >= 0.95))
        return {
            "accuracy": float(self.confusion.trace() / self.confusion.sum()),
            **means,
            "share_95_percent_right": nearly,
        }

    def worst(self, count: int = 30) -> list[int]:
        return sorted(self.accuracies, key=self.accuracies.__getitem__)[:count]

    def as_json(self, name_of: Any) -> dict[str, Any]:
        labels = sorted({*self.labels, *np.flatnonzero(self.confusion.sum(0)).tolist()})
        return {
            "pictures": len(self.accuracies),
            "left_out": self.taught,
            **self.overall(),
            "classes": {self.names[label]: scores for label, scores in self.by_class().items()},
            "confusion": {
                "classes": [self.names[label] for label in labels],
                "pixels": self.confusion[np.ix_(labels, labels)].tolist(),
            },
            "worst": [{"image": name_of(picture), "accuracy": self.accuracies[picture]} for picture in self.worst()],
        }


class Truth:
    """A folder of true masks, in the project's ids. A class that the project lacks gets an id beyond its own."""

    def __init__(self, plan: Plan, folder: Path) -> None:
        self.plan = plan
        self.found: dict[int, Found] = match_masks(plan, "png", folder)

    def mask(self, picture: int) -> np.ndarray:
        mask = drawn(self.found[picture], self.plan.project.path(picture))
        table = np.full(256, UNLABELLED, np.uint8)
        for value, name in mask.names.items():
            table[value] = self.plan.label(name or BACKGROUND)
        return table[mask.values]


def evaluate(labeller: Labeller, folder: Path) -> Job[Evaluation]:
    project = labeller.project
    truth = Truth(plan := Plan(project, ""), folder)
    evaluation = Evaluation(project.names, truth)
    with_truth = [picture for picture in project.included() if picture in truth.found]
    pictures = [picture for picture in with_truth if not (project.work(picture).firm or project.work(picture).stamps)]
    evaluation.taught = len(with_truth) - len(pictures)

    def score(picture: int, result: Result) -> None:
        try:
            counts = confusion(truth.mask(picture), final_mask(project, picture, result))
        except LabelerError as error:
            labeller.failures[picture] = str(error)
            return
        if counts.any():
            evaluation.confusion += counts
            evaluation.accuracies[picture] = float(counts.trace() / counts.sum())

    yield from labeller.label(pictures, score)
    evaluation.names |= plan.new_classes
    evaluation.problems = plan.problems()
    if not evaluation.accuracies:
        cause = next(iter(labeller.failures.values()), "the model was taught on every picture that has a true mask")
        raise LabelerError(f"There is nothing to score: {cause}.")
    return evaluation


def confusion(truth: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """(256, 256) pixel counts, true by predicted. Pixels whose truth is unlabelled do not count."""
    counts = np.zeros(256 * 256, np.int64)
    for rows in np.array_split(np.arange(len(truth)), truth.size // 4_000_000 + 1):
        counts += np.bincount((truth[rows].astype(np.uint16) << 8 | mask[rows]).ravel(), minlength=counts.size)
    counts[UNLABELLED << 8 :] = 0
    return counts.reshape(256, 256)
