"""Choose each context's σ on approved masks that were held back (the context paper, section 3.2)."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from .arrays import resampled, resized, softmax
from .classifier import Lesson, teach
from .contexts import NARROW, WIDE, Contexts
from .features import Codebook, Features
from .refine import refine
from .settings import Settings
from .subject import Subject
from .threads import each

_ENOUGH, _ENOUGH_A_CONTEXT, _EVERY = 30, 4, 5


def with_tuned_sigmas(
    contexts: Contexts, approved: Sequence[tuple[Subject, Lesson]], codebook: Codebook | None, settings: Settings
) -> Contexts:
    """Every fifth mask is held back from a classifier, whose answer is then refined at each σ."""
    if len(approved) < _ENOUGH:
        return contexts
    taught = teach([lesson for index, (_, lesson) in enumerate(approved) if index % _EVERY], 0)

    def wide_gains(pair: tuple[Subject, Lesson]) -> float:
        (subject, lesson), image = pair, pair[0].description.thumbnail
        assert subject.truth is not None
        scores = taught.scores(Features(subject.description, codebook).rich_cells, lesson.labels)
        unary = resized(softmax(taught.untagged_gain * scores).reshape(*subject.description.grid, -1), image.shape)
        right = []
        for scale in (WIDE, NARROW):
            *_, last = refine(
                image, unary, lesson.labels, None, replace(settings, appearance_sigma=scale * settings.appearance_sigma)
            )
            right.append((lesson.labels[last.marginals.argmax(2)] == resampled(subject.truth, image.shape)).mean())
        return float(right[0] - right[1])

    held, count = approved[::_EVERY], len(contexts.names)
    owners = [contexts.given_tags(lesson.labels).argmax() for _, lesson in held]
    gains = np.bincount(owners, list(each(wide_gains, held)), count)
    tried = np.bincount(owners, minlength=count)
    return replace(contexts, wide=np.where(tried >= _ENOUGH_A_CONTEXT, gains > 0, contexts.wide))
