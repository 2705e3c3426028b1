"""The state that the pipeline yields at each step."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from .arrays import softmax

EVIDENCE = "visual evidence"
KNOWLEDGE = "concept knowledge"
POSITION = "position"
RELATIONS = "relations"
REGION = "region"
DETAIL = "pixel detail"
HINTS = "hints"
CONTEXT = "context"
PIXELS = "neighbouring pixels"

type Terms = dict[str, np.ndarray]


@dataclass(frozen=True)
class Step:
    stage: str  # "first", "fuzzy", "regions", "pixels" or "refine"
    index: int  # the iteration within the stage, from 1; 0 where the stage does not iterate
    labels: np.ndarray  # (L,) the class id of each column below
    terms: Terms  # each (patches, L); they sum to the log of the membership, up to a constant for each patch
    membership: np.ndarray  # (patches, L)
    change: float = 0.0  # mean absolute change of membership since the step before
    marginals: np.ndarray | None = None  # (h, w, L) uint8 out of 255, at the working size, from the "pixels" stage on
    context: np.ndarray | None = None  # q(c)
    notes: dict[str, np.ndarray] = field(default_factory=dict)  # what else the stage saw, when recording

    @cached_property
    def score(self) -> np.ndarray:
        return total(self.terms)

    def followed_by(self, stage: str, index: int, terms: Terms, **notes: np.ndarray) -> Step:
        """The next step over patches, with some terms added or replaced."""
        terms = {**self.terms, **terms}
        membership = softmax(total(terms))
        return Step(
            stage,
            index,
            self.labels,
            terms,
            membership,
            float(np.abs(membership - self.membership).mean()),
            notes=notes,
        )


def total(terms: Terms) -> np.ndarray:
    return np.asarray(np.sum(list(terms.values()), axis=0, dtype=np.float32))
