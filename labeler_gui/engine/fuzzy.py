"""Propagation within the picture, by fuzzy position and relations (FCLP, section 3.4)."""

from collections.abc import Iterator

import numpy as np

from .describe import Description
from .knowledge import Knowledge
from .settings import Settings
from .steps import POSITION, RELATIONS, Step

_USUAL_OVERLAP, _STRAY = 0.38, 0.7
_FLOOR, _DAMPING = 0.05, 0.5
_ALWAYS, _WHEN_THIN = 0.6, 2.0  # γ = strength × (always + when thin × how thin the evidence is)


def similarity(patch: np.ndarray, concept: np.ndarray) -> np.ndarray:
    """Eq. 7 and 8, over the last axis: the largest of the minima over the largest of the maxima."""
    shared = np.minimum(patch[..., 0], concept[..., 0])
    for degree in range(1, patch.shape[-1]):
        np.maximum(shared, np.minimum(patch[..., degree], concept[..., degree]), out=shared)
    return shared / np.maximum(np.maximum(patch.max(-1), concept.max(-1)), 1e-9)


def overlap(positions: np.ndarray, profiles: np.ndarray, objectness: np.ndarray) -> np.ndarray:
    """The best preset's Eq. 7, (patches, labels): products in place of minima, which tell heights apart more sharply.

    It is a half where nothing is known. Objects stray from their usual height, so theirs stays nearer to that.
    """
    shared = np.nan_to_num(positions @ profiles.T, nan=_USUAL_OVERLAP)
    return 0.5 * ((shared + 0.02) / (_USUAL_OVERLAP + 0.02)) ** (1 - _STRAY * objectness)


def supporters(membership: np.ndarray, agreement: np.ndarray) -> np.ndarray:
    """Eq. 9's inner term, (patch, label, neighbour): the best that the neighbour offers under any other label.

    `agreement` is Eq. 8 as (other label, patch, label, neighbour), with zeros where the labels or patches are the same.
    """
    return (agreement * membership.T[:, None, None, :]).max(0)


def equation_9(membership: np.ndarray, position: np.ndarray, support: np.ndarray, share: float) -> np.ndarray:
    """One step of the paper's update, normalised as in Algorithm 1."""
    updated = membership * (share * position + (1 - share) * support)
    return updated / updated.sum(1, keepdims=True)


def propagate(
    step: Step, description: Description, knowledge: Knowledge, thinness: float, settings: Settings
) -> Iterator[Step]:
    """The paper preset multiplies each step into the last. The best preset stays anchored to the first memberships."""
    labels, share, patches = step.labels, settings.position_share, len(step.membership)
    profiles = knowledge.positions(labels).astype(np.float32)
    is_known = ~np.isnan(profiles[:, 0])
    if settings.preset == "paper":
        position = _neutral(similarity(description.positions[:, None], np.nan_to_num(profiles)), is_known)
    else:
        position = overlap(description.positions, profiles, knowledge.objectness(labels, np.ones(len(labels))))
    concepts = knowledge.relations(labels).astype(np.float32).transpose(1, 0, 2)[:, None, :, None]
    agreement = similarity(description.relations.astype(np.float32)[None, :, None], concepts)
    agreement *= (~np.eye(len(labels), dtype=bool) & is_known[:, None])[:, None, :, None]
    gamma = settings.strength * (_ALWAYS + _WHEN_THIN * thinness)
    terms = {POSITION: np.zeros_like(position), RELATIONS: np.zeros_like(position)}
    for index in range(1, settings.max_iterations + 1):
        offers = supporters(step.membership, agreement)
        support = _neutral(offers.sum(2) / max(patches - 1, 1), is_known)
        # The log of the factor splits into what position gives under even support, and what relations add to that.
        ones, floor = np.ones_like(position), 1e-6 if settings.preset == "paper" else _FLOOR
        by_position = np.log(equation_9(ones, position + floor, support.mean(1, keepdims=True) + floor, share))
        by_relations = np.log(equation_9(ones, position + floor, support + floor, share)) - by_position
        for name, term in ((POSITION, by_position - by_position.mean(1, keepdims=True)), (RELATIONS, by_relations)):
            terms[name] = terms[name] + (
                term if settings.preset == "paper" else _DAMPING * (gamma * term - terms[name])
            )
        step = step.followed_by("fuzzy", index, terms, offers=offers, profiles=profiles)
        yield step
        if step.change < settings.tolerance:
            return


def _neutral(scores: np.ndarray, is_known: np.ndarray) -> np.ndarray:
    """Background and unknown concepts take the mean of the rest, so they neither gain nor lose."""
    if not is_known.any():
        return np.ones_like(scores)
    return np.where(is_known, scores, scores[:, is_known].mean(1, keepdims=True))
