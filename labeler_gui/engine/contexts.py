"""The contexts of the context CRF: what each holds, and which one a picture is in (section 3.2 of that paper)."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..paths import resource
from .arrays import known, softmax, unit
from .classifier import Linear
from .knowledge import Knowledge

WIDE, NARROW = 1.3, 0.85  # σ, as multiples of the appearance setting
_MOST_CONTEXTS = 20
_SMOOTHING = 0.03
_SVM_SCALE = 5.0


@dataclass(frozen=True)
class Context:
    name: str
    members: tuple[int, ...]
    wide: bool  # whether it takes the wider appearance kernel, as patchy scenes do


@dataclass(frozen=True)
class Contexts:
    names: tuple[str, ...]
    members: np.ndarray  # (contexts, classes) bool
    wide: np.ndarray  # (contexts,) bool
    psi: np.ndarray  # (contexts, classes): ψ(label | context), smoothed
    frequency: np.ndarray  # (classes,): P(label)
    together: np.ndarray  # (contexts, classes, classes): P(l, l′ | context)
    occurrence: np.ndarray  # (contexts, classes): the share of a context's pictures that hold a class, smoothed
    classifier: Linear | None

    def definitions(self) -> list[Context]:
        rows = zip(self.names, self.members, self.wide.tolist(), strict=True)
        return [Context(name, tuple(np.flatnonzero(members).tolist()), wide) for name, members, wide in rows]

    def lift(self, labels: np.ndarray) -> np.ndarray:
        """Eq. 3 as a log-term, (contexts, labels): log ψ(label | context) / P(label)."""
        return np.log(known(self.psi, labels) / known(self.frequency, labels))

    def compatibility(self, labels: np.ndarray, rho: float) -> np.ndarray:
        """μ, (contexts, labels, labels): 0 for equal labels, and 1 − ρ · P(l, l′ | context) otherwise."""
        return (1 - rho * known(known(self.together, labels, 1), labels, 2)) * (1 - np.eye(len(labels)))

    def prior(self, tags: Sequence[int], summary: np.ndarray) -> np.ndarray:
        return self.given_tags(np.array(tags)) if tags else self.given_picture(summary)

    def given_tags(self, tags: np.ndarray) -> np.ndarray:
        present = np.isin(np.arange(self.occurrence.shape[1]), tags)
        return softmax(np.log(np.where(present, self.occurrence, 1 - self.occurrence)).sum(1))

    def given_picture(self, summary: np.ndarray) -> np.ndarray:
        """P(c | I), from the SVM."""
        every = np.arange(len(self.names))
        return softmax(_SVM_SCALE * self.classifier.scores(summary, every) if self.classifier else 0.0 * every)


def starting_belief(probabilities: np.ndarray) -> np.ndarray:
    """The paper's q(c): a context that leads by 0.2 gets four times the others' share (0.4 and 0.1 of seven)."""
    belief, ranked = np.ones(len(probabilities)), np.sort(probabilities)
    if len(ranked) > 1 and ranked[-1] - ranked[-2] >= 0.2:
        belief[probabilities.argmax()] = 4
    return belief / belief.sum()


def paper_contexts(knowledge: Knowledge, labels: np.ndarray) -> list[Context] | None:
    """The paper's seven, if they cover these classes."""
    names = [found.name if found else None for found in knowledge.concepts(labels)]
    listed = json.loads(resource("contexts.json").read_text("utf-8"))
    if not all(any(name in context["classes"] for context in listed) for name in names):
        return None
    return [
        Context(
            context["name"],
            tuple(int(label) for label, name in zip(labels, names, strict=True) if name in context["classes"]),
            context["wide"],
        )
        for context in listed
    ]


def learn_contexts(
    areas: np.ndarray, tags: np.ndarray, summaries: np.ndarray, knowledge: Knowledge, defined: Sequence[Context] = ()
) -> Contexts:
    """From each picture's (pictures, classes) areas and tags. Without `defined`, the paper's or else clustered ones."""
    size = areas.shape[1]
    defined = defined or paper_contexts(knowledge, np.flatnonzero(tags.any(0))) or ()
    if defined:
        members = np.array([np.isin(np.arange(size), context.members) for context in defined])
        # A picture goes where its classes are at home; a class that few contexts hold says the most.
        fit = (tags * (0.2 + areas)) @ (members / np.maximum(members.sum(0), 1) ** 2).T
        assigned = (fit - 1e-4 * members.sum(1)).argmax(1)
    else:
        assigned, defined = _clustered(areas, tags, knowledge)
        members = np.array([np.isin(np.arange(size), context.members) for context in defined])
    belongs = np.eye(len(defined))[assigned].T
    pictures = belongs.sum(1, keepdims=True)
    frequency = (areas.sum(0) + 0.1) / (areas.sum() + 0.1 * size)
    counts = belongs @ areas + members * frequency
    psi = (1 - _SMOOTHING) * counts / np.maximum(counts.sum(1, keepdims=True), 1e-9) + _SMOOTHING * frequency
    unseen = ~(areas.any(0) | members.any(0))
    together = np.stack([(tags.T * row) @ tags for row in belongs]) / np.maximum(pictures, 1)[..., None]
    return Contexts(
        names=tuple(context.name for context in defined),
        members=members,
        wide=np.array([context.wide for context in defined]),
        psi=np.where(unseen, frequency, psi),
        frequency=frequency,
        together=together.astype(np.float32),
        occurrence=(belongs @ tags + 0.02 + 0.48 * members) / (pictures + 1),
        classifier=_train_svm(summaries, assigned, len(defined)),
    )


def _clustered(areas: np.ndarray, tags: np.ndarray, knowledge: Knowledge) -> tuple[np.ndarray, list[Context]]:
    """Ward clusters of the tag sets, each named after its most telling tags."""
    from scipy.cluster.hierarchy import fcluster, linkage

    count = min(_MOST_CONTEXTS, len(tags) // 10)
    points = unit(tags * np.log1p(len(tags) / np.maximum(tags.sum(0), 1)))
    assigned = fcluster(linkage(points, "ward"), count, "maxclust") - 1 if count > 1 else np.zeros(len(tags), int)
    contexts: list[Context] = []
    for index in range(assigned.max() + 1):
        share, mean = tags[assigned == index].mean(0), areas[assigned == index].mean(0)
        telling = [
            label
            for label in np.argsort(-points[assigned == index].mean(0), kind="stable")[:2].tolist()
            if share[label] >= 0.3
        ]
        name = ", ".join(knowledge.names.get(label, "?") for label in telling) or "mixed"
        name += f" ({index + 1})" * any(context.name == name for context in contexts)
        labels = np.flatnonzero(share >= 0.1)
        surfaces = mean[labels] @ (1 - knowledge.objectness(labels, np.ones(len(labels))))
        contexts.append(Context(name, tuple(labels.tolist()), bool(surfaces > 0.8)))
    return assigned, contexts


def _train_svm(summaries: np.ndarray, assigned: np.ndarray, count: int) -> Linear | None:
    """A linear SVM for each context against the rest."""
    if len(present := np.unique(assigned)) < 2:
        return None
    from sklearn.svm import SVC

    gram = (summaries @ summaries.T).astype(float)
    weights = np.zeros((summaries.shape[1] + 1, count), np.float32)
    weights[-1] = -2
    for index in present:
        svm = SVC(C=5, kernel="precomputed").fit(gram, assigned == index)
        weights[:, index] = np.append(svm.dual_coef_[0] @ summaries[svm.support_], svm.intercept_)
    return Linear(weights)
