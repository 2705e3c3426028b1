"""Sum up one picture's mask."""

import numpy as np

from ..engine.arrays import resampled, shares, sigmoid, unit
from ..engine.features import Features
from ..engine.model import Model
from ..engine.pipeline import Inference
from ..engine.presence import presence
from ..formats.shapes import pixel_counts, regions
from ..names import UNLABELLED
from .results import Crop, Summary, look

_CROPS_A_CLASS, _LEAST_CROP = 3, 0.004


def summarise(stamp: str, mask: np.ndarray, inference: Inference, frames: int) -> Summary:
    subject, features, model = inference.subject, inference.features, inference.model
    counts, small = pixel_counts(mask), resampled(mask, subject.description.thumbnail.shape)
    pixels = {label: int(counts[label]) for label in np.flatnonzero(counts).tolist()}
    context = subject.context
    if not context and (contexts := model.contexts):
        context = contexts.names[int(contexts.prior(subject.tags, features.summary).argmax())]
    return Summary(
        stamp=stamp,
        tags=subject.tags,
        pixels=pixels,
        doubt=round(inference.outcome.doubt(small) if inference.outcome else 0.0, 4),
        presence=bytes(
            np.round(255 * sigmoid(presence(subject, features, model, inference.coefficients)[:-1])).astype(np.uint8)
        ),
        context=context,
        crops=tuple(crop for label in pixels if label != UNLABELLED for crop in _crops(small, label, features, model)),
        look=look(features.summary),
        frames=frames,
    )


def _crops(mask: np.ndarray, label: int, features: Features, model: Model) -> list[Crop]:
    found = (
        [region for region in regions(mask == label) if region.bitmap.sum() > _LEAST_CROP * mask.size]
        if (mask == label).any()
        else []
    )
    crops, (height, width) = [], mask.shape
    for region in sorted(found, key=lambda region: -region.bitmap.sum())[:_CROPS_A_CLASS]:
        outside = np.ones_like(mask)
        outside[region.box] = ~region.bitmap
        vector = unit(shares(outside, 1, features.description.grid)[:, 0] @ features.cells)
        typical = float(model.classifier.scores(vector, np.array([label]))[0]) if model.classifier else 0.0
        rows, columns = region.box
        box = (columns.start / width, rows.start / height, columns.stop / width, rows.stop / height)
        crops.append(Crop(label, tuple(round(edge, 3) for edge in box), round(typical, 3)))
    return crops
