"""The context CRF, and the conventional ones that it is compared with."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..errors import LabelerError
from .arrays import softmax
from .contexts import NARROW, WIDE, Contexts, starting_belief
from .meanfield import MeanField
from .settings import Settings

SMOOTHNESS_SIGMA = 3.0
_DAMPING = 0.5


@dataclass(frozen=True)
class Scene:
    """The context node of one picture."""

    contexts: Contexts
    prior: np.ndarray  # P(c | picture)
    weight: float  # η
    pinned: bool = False


@dataclass(frozen=True)
class Sweep:
    """One mean-field step. `marginals` is only good until the next."""

    marginals: np.ndarray
    belief: np.ndarray | None = None  # q(c), as this step used it
    bias: np.ndarray | None = None  # (labels,) the context's log-term
    messages: np.ndarray | None = None  # the pixels' pairwise log-term, when recording


def refine(
    image: np.ndarray,
    probabilities: np.ndarray,
    labels: np.ndarray,
    scene: Scene | None,
    settings: Settings,
    record: bool = False,
) -> Iterator[Sweep]:
    """Eq. 5: update q(c) and the pixels in turn. With no scene it is the conventional CRF, with a Potts penalty."""
    sigma = settings.appearance_sigma * max(image.shape[:2])
    if settings.refine == "pydensecrf":
        yield from _pydensecrf(image, probabilities, sigma, settings)
        return

    def start(scale: float) -> MeanField:
        return MeanField(
            image, probabilities, scale * sigma, settings.colour_sigma, SMOOTHNESS_SIGMA, settings.smoothness_weight
        )

    if scene is None:
        field = start(1)
        for _ in range(settings.steps):
            messages = field.step(settings.appearance_weight, record=record)
            yield Sweep(field.marginals, messages=messages)
        return
    lift = scene.contexts.lift(labels)
    affinity = 1 - scene.contexts.compatibility(labels, settings.compatibility)
    expected = context_belief(scene.prior, lift, probabilities[::4, ::4].mean((0, 1)), settings.temperature)
    field = start(NARROW * (WIDE / NARROW) ** (expected @ scene.contexts.wide))  # one lattice stands for the mixture
    belief = scene.prior if scene.pinned else starting_belief(scene.prior)
    for _ in range(settings.steps):
        belief = belief + _DAMPING * (context_belief(scene.prior, lift, field.areas, settings.temperature) - belief)
        bias = scene.weight * belief @ lift
        messages = field.step(settings.appearance_weight * np.tensordot(belief, affinity, 1), bias, record)
        yield Sweep(field.marginals, belief, bias, messages)


def context_belief(prior: np.ndarray, lift: np.ndarray, areas: np.ndarray, temperature: float) -> np.ndarray:
    """Eq. 5's q(c), with the mean over pixels times a temperature in place of their sum."""
    return softmax(np.log(prior + 1e-30) + temperature * lift @ areas)


def _pydensecrf(image: np.ndarray, probabilities: np.ndarray, sigma: float, settings: Settings) -> Iterator[Sweep]:
    try:
        from pydensecrf import densecrf
    except ImportError:
        raise LabelerError(
            "--refine pydensecrf needs a C++ compiler, `pip install cython setuptools`, "
            "and then `pip install --no-build-isolation pydensecrf2`. "
            "--refine dense is the same CRF without it."
        ) from None
    height, width, count = probabilities.shape
    crf = densecrf.DenseCRF2D(width, height, count)
    crf.setUnaryEnergy(np.ascontiguousarray(-np.log(np.maximum(probabilities, 1e-8)).reshape(-1, count).T, np.float32))
    crf.addPairwiseGaussian(SMOOTHNESS_SIGMA, settings.smoothness_weight)
    crf.addPairwiseBilateral(sigma, settings.colour_sigma, image.copy(), settings.appearance_weight)
    state = crf.startInference()
    for _ in range(settings.steps):
        crf.stepInference(*state)
        yield Sweep(np.array(state[0]).T.reshape(height, width, count))
