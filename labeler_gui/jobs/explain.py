"""Why a patch has its label at a step, read from the recorded terms."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ..engine import steps
from ..engine.geometry import RELATIONS
from .trace import Trace

_CAUSES = {
    steps.EVIDENCE: "visual evidence: it looks more like what has been learned as {winner}",
    steps.KNOWLEDGE: "concept knowledge: what is known of the two as objects, surfaces and words",
    steps.POSITION: "position: {winner} usually lies at this height, more so than {rival}",
    steps.RELATIONS: "relations: its neighbours stand to it as they usually do to {winner}",
    steps.REGION: "its region: the patches that it is clustered with are {winner}",
    steps.DETAIL: "pixel detail: its pixels look more like {winner} than the patch as a whole does",
    steps.HINTS: "your hints",
    steps.CONTEXT: "context: {winner} is the more usual in this kind of scene",
    steps.PIXELS: "neighbouring pixels: those nearby and of like colour are {winner}",
}


@dataclass(frozen=True)
class Neighbour:
    patch: int
    relation: str  # the inspected patch is this to the neighbour
    label: int
    weight: float  # above zero it supports the winner against its rival, and below zero it opposes it


@dataclass(frozen=True)
class Lender:
    picture: int
    patch: int
    weight: float


@dataclass(frozen=True)
class Explanation:
    labels: list[int]
    winner: int  # a column of the arrays below, as is `rival`
    rival: int
    curves: np.ndarray  # (steps, labels)
    terms: dict[str, np.ndarray]  # each (labels,), less its mean; the softmax of their sum is the membership
    cause: str  # the term that decided
    sentence: str
    position: np.ndarray  # top, middle and bottom
    profiles: np.ndarray  # (labels, 3); NaN where nothing is known
    neighbours: list[Neighbour]
    lenders: list[Lender]


def explain(trace: Trace, index: int, patch: int, names: Mapping[int, str]) -> Explanation:
    step, labels = trace.frames[index].step, trace.frames[index].step.labels.tolist()
    curves = np.array([frame.step.membership[patch] for frame in trace.frames])
    winner, rival = np.resize(np.argsort(-curves[index], kind="stable"), 2).tolist()
    terms = {name: term[patch] - term[patch].mean() for name, term in step.terms.items()}
    turn = max(at for at in range(index + 1) if at == 0 or curves[at].argmax() != curves[at - 1].argmax())
    rival = int(curves[turn - 1].argmax()) if turn else rival
    # What decided is what moved most at the step where the winner took the lead for good.
    then, before = trace.frames[turn].step.terms, trace.frames[turn - 1].step.terms if turn else {}
    lead = {name: float(term[patch, winner] - term[patch, rival]) for name, term in then.items()}
    cause = max(
        lead,
        key=lambda name: (
            lead[name] - (before[name][patch, winner] - before[name][patch, rival] if name in before else 0)
        ),
    )
    first, second = (names.get(labels[column], "?") for column in (winner, rival))
    reason = _CAUSES[cause].format(winner=first, rival=second)
    if winner == rival:
        sentence = f"It is {first}, the only label that this picture may have."
    elif turn:
        sentence = f"It was {second} until {trace.frames[turn].title.lower()}, and became {first} by {reason}."
    else:
        sentence = f"It is {first} rather than {second} by {reason}."
    fuzzy = [frame.step for frame in trace.frames[: index + 1] if frame.step.stage == "fuzzy"] or [
        frame.step for frame in trace.frames if frame.step.stage == "fuzzy"
    ][:1]
    return Explanation(
        labels, winner, rival, curves, terms, cause, sentence, trace.description.positions[patch],
        fuzzy[-1].notes["profiles"] if fuzzy else np.full((len(labels), 3), np.nan),
        _neighbours(trace, fuzzy[-1], patch, winner, rival) if fuzzy else [],
        _lenders(trace.frames[0].step, patch, winner),
    )  # fmt: skip


def _neighbours(trace: Trace, step: steps.Step, patch: int, winner: int, rival: int) -> list[Neighbour]:
    weights = step.notes["offers"][patch, winner] - step.notes["offers"][patch, rival]
    order = np.argsort(-weights, kind="stable").tolist()
    chosen = [other for other in order[:3] if weights[other] > 0.01] + [
        other for other in order[-2:] if weights[other] < -0.01
    ]
    relations = trace.description.relations[patch]
    return [
        Neighbour(
            other,
            RELATIONS[relations[other].argmax()],
            int(step.labels[step.membership[other].argmax()]),
            float(weights[other]),
        )
        for other in chosen
    ]


def _lenders(first: steps.Step, patch: int, column: int) -> list[Lender]:
    if "loans" not in first.notes:
        return []
    rows = zip(
        *(first.notes[name][patch, column].tolist() for name in ("lender_images", "lender_patches", "loans")),
        strict=True,
    )
    return [Lender(*row) for row in rows if row[0] >= 0 and row[2] > 0]
