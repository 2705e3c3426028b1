"""The stages in order, for one picture. It reads the model, and touches no other picture."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..errors import ImageError
from .arrays import resampled, resized, shares, softmax
from .describe import Description
from .evidence import Evidence, first_memberships, match, untagged_memberships, with_loans
from .features import Features
from .fuzzy import propagate
from .meanfield import FLOOR, MeanField
from .model import Model
from .pixels import Unary, unary
from .refine import Scene, Sweep, refine
from .regions import cluster
from .settings import Settings
from .specks import clear_specks, without_specks
from .steps import CONTEXT, DETAIL, HINTS, PIXELS, Step
from .subject import Subject
from .upsample import full_mask

_TAGGED_CONTEXT, _UNTAGGED_CONTEXT = 0.1, 2.0
_LEAST_PULL = 0.5  # logits that a touch must add to a pixel's new label before the pixel may change


@dataclass(frozen=True)
class Outcome:
    labels: np.ndarray
    marginals: np.ndarray  # (h, w, labels) at the working size
    unary: Unary

    def mask(self, small: np.ndarray, image: np.ndarray, shown: np.ndarray | None = None) -> np.ndarray:
        """At the size of `image`. The mask that a person was `shown` changes only where their touches pull."""
        mask = full_mask(self.marginals, self.labels, small, image)
        if mask.shape != small.shape[:2]:
            clear_specks(mask, self.unary.touched(small.shape) >= 0)
        if shown is None:
            return mask
        touched = np.isin(np.arange(256), [touch.label for touch in self.unary.touches])
        return np.where(resampled(self._pulled(), mask.shape) & touched[mask], mask, resampled(shown, mask.shape))

    def doubt(self, mask: np.ndarray) -> float:
        """About the share of a mask that is wrong: how little the unary backs it."""
        given = shares(mask, int(self.labels.max()) + 1, self.unary.features.description.grid)[:, self.labels]
        return float(1 - (given * softmax(self.unary.logits + self.unary.hints)).sum(1).mean())

    def _pulled(self) -> np.ndarray:
        hints = self.unary.hints - self.unary.hints.min(1, keepdims=True)
        pull = resized(hints.reshape(*self.unary.features.description.grid, -1), self.marginals.shape)
        pulled = np.take_along_axis(pull, self.marginals.argmax(2)[..., None], 2)[..., 0] > _LEAST_PULL
        return pulled | (self.unary.touched(pulled.shape) >= 0)


class Inference:
    """One picture's run. A stage's steps are kept, so a change of settings or touches re-runs only what follows it."""

    def __init__(self, subject: Subject, small: np.ndarray, model: Model, record: bool = False) -> None:
        self.subject = subject
        self.small = small
        self.model = model
        self.record = record
        self.features = Features(subject.description, model.codebook)
        self._evidence: dict[object, Evidence] = {}
        self._patch_steps: dict[object, list[Step]] = {}
        self.outcome: Outcome | None = None

    @cached_property
    def coefficients(self) -> np.ndarray:
        return self.model.coefficients_of(self.features.vectors, self.subject.key)

    def run(self, settings: Settings, shown: np.ndarray | None = None) -> Iterator[Step]:
        """Yield every step, then set `outcome`. Without `record`, the steps over pixels are left out."""
        evidence = self._first(settings)
        for step in self._over_patches(evidence, settings):
            yield step
        given = unary(step, evidence, self.features, self.subject.touches, shown)
        marginals = given.probabilities(self.small.shape)
        recorder = _Recorder(step, given, marginals) if self.record else None
        if recorder:
            yield recorder.last
        if settings.refine != "none" and len(step.labels) > 1:
            sweeps = refine(self.small, marginals, step.labels, self._scene(evidence, settings), settings, self.record)
            for index, sweep in enumerate(sweeps, 1):
                marginals = sweep.marginals
                if index == settings.steps:
                    marginals = without_specks(marginals, given.touched(marginals.shape) >= 0)
                if recorder:
                    yield recorder.after(sweep, index, marginals)
        self.outcome = Outcome(step.labels, marginals, given)

    def finish(self, settings: Settings, shown: np.ndarray | None = None) -> Outcome:
        for _ in self.run(settings, shown):
            pass
        assert self.outcome is not None
        return self.outcome

    def sketch(self, settings: Settings, shown: np.ndarray, shape: tuple[int, ...]) -> Outcome:
        """The touches' effect before the CRF, at a small size."""
        evidence = self._first(settings)
        *_, step = self._over_patches(evidence, settings)
        given = unary(step, evidence, self.features, self.subject.touches, shown)
        return Outcome(step.labels, given.probabilities(shape), given)

    def _key(self, settings: Settings, stage: str) -> object:
        return settings.up_to(stage), frozenset({*self.subject.tags, *(touch.label for touch in self.subject.touches)})

    def _first(self, settings: Settings) -> Evidence:
        if (key := self._key(settings, "learn")) not in self._evidence:
            subject, features, model = self.subject, self.features, self.model
            if subject.tags or subject.touches:
                evidence = first_memberships(
                    subject, match(subject, features, model, settings, self.coefficients), features, model, settings
                )
            elif len(model.learned):
                evidence = untagged_memberships(features, model)
            else:
                raise ImageError("it has no tags, and no tagged picture or approved mask has been learned from yet")
            self._evidence = {
                key: with_loans(evidence, subject, features, model, settings) if self.record else evidence
            }
        return self._evidence[key]

    def _over_patches(self, evidence: Evidence, settings: Settings) -> Iterator[Step]:
        if (key := self._key(settings, "regions")) in self._patch_steps:
            yield from self._patch_steps[key]
            return
        steps = [evidence.step]
        yield steps[-1]
        if settings.fuzzy:
            for step in propagate(
                steps[-1], self.subject.description, self.model.knowledge, evidence.thinness, settings
            ):
                steps.append(step)
                yield step
        steps.append(cluster(steps[-1], settings))
        self._patch_steps = {key: steps}
        yield steps[-1]

    def _scene(self, evidence: Evidence, settings: Settings) -> Scene | None:
        contexts, subject = self.model.contexts, self.subject
        if settings.refine != "context" or contexts is None:
            return None
        sureness = float(subject.description.areas @ evidence.step.membership.max(1))
        weight = settings.context_weight * (
            _TAGGED_CONTEXT * evidence.thinness if subject.tags else _UNTAGGED_CONTEXT * min(1, 2.5 * (1 - sureness))
        )
        if subject.context in contexts.names:
            return Scene(
                contexts, np.eye(len(contexts.names))[contexts.names.index(subject.context)], weight, pinned=True
            )
        return Scene(contexts, contexts.prior(subject.tags, self.features.summary), weight)


def patch_outlines(description: Description, small: np.ndarray) -> np.ndarray:
    """The patch map at the working size, with the cells' blocky borders drawn to the picture's edges."""
    if description.keypoints is not None:
        return resampled(description.patch_map, small.shape)
    count, thumbnail = len(description.areas), description.thumbnail
    field = MeanField(
        thumbnail, resized(description.cover.reshape(*description.grid, count), thumbnail.shape), 4, 8, 1, 1.5
    )
    for _ in range(3):
        field.step(3)
    return full_mask(field.marginals, np.arange(count), thumbnail, small)


class _Recorder:
    """Reports the steps over pixels by patch: a patch's membership is the geometric mean of its pixels' marginals."""

    def __init__(self, step: Step, given: Unary, probabilities: np.ndarray) -> None:
        self._description = given.features.description
        self._stride = max(1, round((probabilities[..., 0].size / 20_000) ** 0.5))
        self._start = self._by_patch(np.log(np.maximum(self._sample(probabilities), FLOOR)))
        hints = self._description.pooled(given.hints)
        detail = self._start - hints - step.score
        self._terms = {**step.terms, DETAIL: detail - detail.mean(1, keepdims=True), HINTS: hints}
        self.last = step
        self._advance("pixels", 0, self._terms, self._start, probabilities, None)

    def after(self, sweep: Sweep, index: int, shown: np.ndarray) -> Step:
        logs = self._by_patch(np.log(np.maximum(self._sample(sweep.marginals), 1e-37)))
        # pydensecrf keeps its messages to itself, so there they are what is left of the marginals.
        messages = logs - self._start if sweep.messages is None else self._by_patch(self._sample(sweep.messages))
        terms = {**self._terms, PIXELS: messages}
        if sweep.bias is not None:
            terms[CONTEXT] = np.broadcast_to(sweep.bias.astype(np.float32), messages.shape)
        return self._advance("refine", index, terms, logs, shown, sweep.belief)

    def _advance(
        self,
        stage: str,
        index: int,
        terms: dict[str, np.ndarray],
        logs: np.ndarray,
        marginals: np.ndarray,
        belief: np.ndarray | None,
    ) -> Step:
        membership = softmax(logs)
        change = float(np.abs(membership - self.last.membership).mean())
        self.last = Step(
            stage, index, self.last.labels, terms, membership, change, (marginals * 255 + 0.5).astype(np.uint8), belief
        )
        return self.last

    def _sample(self, planes: np.ndarray) -> np.ndarray:
        return np.ascontiguousarray(planes[:: self._stride, :: self._stride])

    def _by_patch(self, planes: np.ndarray) -> np.ndarray:
        return self._description.pooled(resized(planes, self._description.grid).reshape(-1, planes.shape[2]))
