"""What a concept's name says of each patch before the collection says anything, as log odds."""

import numpy as np

from .arrays import softmax, unit
from .describe import likeness
from .features import Features
from .looks import colour_fit, texture_fit
from .vocabulary import Concept

_COLOUR, _TEXTURE, _SIZE, _USUAL_SIZE = 2.4, 1.3, 0.9, 0.25
_ACTIVATION, _DIRECTION, _SUREST = 1.5, 1.5, 1.4


def by_look(concept: Concept, features: Features) -> np.ndarray:
    """(patches,) from its usual size, colours and texture."""
    description = features.description
    texture = description.texture.reshape(len(description.cover), -1).astype(np.float32)
    score, colour = _TEXTURE * texture_fit(texture, concept.look), colour_fit(texture, concept.look)
    if colour is not None:
        score += _COLOUR * (colour - colour.mean())
    return _smoothed(description.pooled(score[:, None])[:, 0], features) + _SIZE * np.log(concept.size / _USUAL_SIZE)


def by_word(concept: Concept, logits: np.ndarray, features: Features) -> np.ndarray:
    """(patches,) from a ResNet's (patches, 1000) logits. They are coarse, so DINOv2's features give the outline."""
    areas, vectors, logits = features.description.areas, features.patches, logits.astype(np.float32)
    own, chance = logits[:, concept.imagenet], softmax(logits)[:, concept.imagenet].sum(1)
    activation = np.tanh((own @ softmax(areas @ own) - logits.mean(1)) / 8)
    weights = (chance + 1e-3) * areas
    along = vectors @ unit((weights / weights.sum() - areas) @ vectors)
    score = _ACTIVATION * (_smoothed(activation, features) - 0.3) + _DIRECTION * (along - areas @ along)
    if concept.is_object:
        score += _SUREST * (vectors @ vectors[(chance * features.description.saliency).argmax()] - 0.5)
    return score


def _smoothed(scores: np.ndarray, features: Features) -> np.ndarray:
    return 0.1 * scores + 0.9 * likeness(features.patches, features.description.areas) @ scores
