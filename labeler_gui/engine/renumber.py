"""A model in another project's class ids."""

from dataclasses import replace
from typing import Any

import numpy as np

from .arrays import known
from .classifier import Linear
from .knowledge import Knowledge
from .model import Model


def renumbered(model: Model, source: np.ndarray) -> Model:
    """`source` gives each new id's old one, or 255 for a class that the model does not know. It ends with a 255."""

    def moved(part: Any, *names: str) -> Any:
        return part and replace(part, **{name: known(getattr(part, name), source) for name in names})

    def linear(old: Linear | None) -> Any:
        return moved(old, "weights")

    contexts = moved(model.contexts, "members", "psi", "frequency", "together", "occurrence")
    taught = model.taught
    return replace(
        moved(model, "peaks", *(["memberships"] if model.memberships is not None else [])),
        coefficients=None,
        credit=moved(model.credit, "z", "received"),
        reference=moved(model.reference, "tags"),
        knowledge=Knowledge(model.knowledge.measures.for_classes(source), known(model.knowledge.salience, source)),
        svms=moved(model.svms, "duals", "intercepts"),
        classifier=linear(model.classifier),
        tagger=model.tagger and replace(moved(model.tagger, "left_out"), linear=linear(model.tagger.linear)),
        taught=taught and replace(moved(taught, "seen"), linear=linear(taught.linear)),
        contexts=contexts and replace(contexts, together=known(contexts.together, source, 1)),
    )
