"""How well each cell suits the vocabulary's words for colours and textures."""

from collections.abc import Callable, Collection

import numpy as np

from .arrays import sigmoid
from .texture import LAB_SCALE


def colour_fit(texture: np.ndarray, words: Collection[str]) -> np.ndarray | None:
    """(cells,) from 0 to 1: how far each has one of these colours. None if the words name no colour."""
    light, a, b = (texture[:, :3] * LAB_SCALE).T
    light, chroma, hue = (light + 128) / 2.55, np.hypot(a, b), np.degrees(np.arctan2(b, a))

    def tinted(degrees: float, width: float, least: float) -> np.ndarray:
        away = np.abs((hue - degrees + 180) % 360 - 180)
        return sigmoid((width - away) / 7) * sigmoid((chroma - least) / (1 + least / 8))

    plain = sigmoid((12 - chroma) / 3)
    colours: dict[str, Callable[[], np.ndarray]] = {
        "green": lambda: tinted(140, 45, 8),
        "blue": lambda: tinted(250, 55, 5),
        "brown": lambda: tinted(65, 32, 8),
        "red": lambda: tinted(20, 35, 20),
        "yellow": lambda: tinted(90, 20, 30),
        "skin": lambda: tinted(50, 25, 12) * sigmoid((light - 35) / 6),
        "vivid": lambda: sigmoid((chroma - 30) / 6) * (1 - tinted(135, 35, 8)),
        "white": lambda: plain * sigmoid((light - 72) / 6),
        "grey": lambda: plain * sigmoid((light - 22) / 6) * sigmoid((80 - light) / 6),
        "dark": lambda: sigmoid((25 - light) / 6),
    }
    named = [degrees() for word, degrees in colours.items() if word in words]
    return np.minimum(np.sum(named, axis=0), 1) if named else None


def texture_fit(texture: np.ndarray, words: Collection[str]) -> np.ndarray:
    """(cells,) how far each has this texture: up to ±1, or ±2 for "rough", which says the most. 0 if none is named."""
    energy = texture[:, 6]
    coherence = texture[:, [8, 12]].mean(1)
    upright = texture[:, [13, 17]].mean(1)
    textures = {
        "smooth": -energy - 1,
        "rough": np.minimum(energy + 1, 0.3 - coherence),
        "level": -upright - 0.5,
    }
    named = [np.tanh(degrees) * (1 + (word == "rough")) for word, degrees in textures.items() if word in words]
    return sum(named, np.zeros(len(texture)))
