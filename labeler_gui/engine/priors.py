"""What a concept's name says of each patch before the collection says anything, as log odds."""

import numpy as np

from .arrays import TINY, softmax, unit
from .describe import likeness
from .features import Features
from .looks import colour_fit, texture_fit
from .vocabulary import Concept

_COLOUR, _TEXTURE, _SIZE, _USUAL_SIZE, _LEAST_SIZE = 2.4, 1.3, 0.9, 0.25, 0.08
_ACTIVATION, _DIRECTION, _LIKENESS = 1.4, 1.5, 4.0


def by_look(concept: Concept, features: Features) -> np.ndarray:
    """(patches,) from its usual size, colours and texture."""
    description = features.description
    texture = description.texture.reshape(len(description.cover), -1).astype(np.float32)
    score, colour = _TEXTURE * texture_fit(texture, concept.look), colour_fit(texture, concept.look)
    if colour is not None:
        score += _COLOUR * (colour - colour.mean())
    return _smoothed(description.pooled(score[:, None])[:, 0], features) + _SIZE * np.log(
        max(concept.size, _LEAST_SIZE) / _USUAL_SIZE
    )


def by_word(concept: Concept, logits: np.ndarray, features: Features) -> np.ndarray:
    """(patches,) from a ResNet's (patches, 1000) logits. They are coarse, so DINOv2's features give the outline."""
    areas, vectors, logits = features.description.areas, features.patches, logits.astype(np.float32)
    own, level = logits[:, concept.imagenet], logits.mean(1)
    score = _ACTIVATION * (_smoothed(np.tanh((own @ softmax(areas @ own) - level) / 8), features) - 0.3)
    activation = np.logaddexp.reduce(own, axis=1) - level
    excess = np.maximum(activation - areas @ activation, 0) + TINY
    if concept.is_object:
        return score + _LIKENESS * (vectors @ unit((excess**2 * areas * features.description.saliency) @ vectors) - 0.5)
    along = vectors @ unit((excess / (excess @ areas) - 1) * areas @ vectors)
    return score + _DIRECTION * (along - areas @ along)


def _smoothed(scores: np.ndarray, features: Features) -> np.ndarray:
    return 0.1 * scores + 0.9 * likeness(features.patches, features.description.areas) @ scores
