"""KNN-FCM (FCLP, section 3.5): patches with like memberships form regions."""

import numpy as np

from .arrays import TINY
from .settings import Settings
from .steps import REGION, Step

_PULL = 0.2  # how far the best preset moves a patch towards its regions' centres


def knn_centres(membership: np.ndarray, neighbours: int) -> np.ndarray:
    """One centre a label: the mean of the patches nearest to that label's surest one."""
    surest = membership[membership.argmax(0)]
    nearest = np.linalg.norm(surest[:, None] - membership, axis=2).argsort(1, kind="stable")[:, :neighbours]
    return membership[nearest].mean(1)


def knn_fcm(membership: np.ndarray, neighbours: int) -> tuple[np.ndarray, np.ndarray]:
    """The (regions, labels) centres, and each patch's (patches, regions) degrees."""
    from skfuzzy.cluster import cmeans

    closeness = 1 / (((knn_centres(membership, neighbours)[:, None] - membership) ** 2).sum(2, dtype=float) + 1e-12)
    centres, degrees, *_ = cmeans(membership.T, len(closeness), 2, 0.01, 20, init=closeness / closeness.sum(0))
    return centres, degrees.T


def region_labels(centres: np.ndarray) -> np.ndarray:
    """Eq. 10: a region takes its centre's largest label."""
    return centres.argmax(1)


def cluster(step: Step, settings: Settings) -> Step:
    centres, degrees = knn_fcm(step.membership, settings.neighbours)
    if settings.preset == "paper":
        target, pull = degrees @ np.eye(len(centres))[region_labels(centres)], 1.0
    else:
        target, pull = degrees @ centres, _PULL
    term = pull * (np.log(target + 1e-3) - np.log(step.membership + TINY * TINY))
    return step.followed_by("regions", 0, {REGION: term.astype(np.float32)}, region=degrees.argmax(1))
