"""Compile the kernels before a person waits for them. `python -m labeler_gui.engine.warm` does it ahead of time."""

from collections.abc import Generator

import numpy as np

from .geometry import fuzzy_relations, typical_points
from .meanfield import dense_crf
from .oversegment import ward
from .specks import without_specks
from .upsample import full_mask


def warm_up() -> Generator[None]:
    """Run each kernel on a tiny picture, and load the libraries that the first picture needs."""
    image = np.random.default_rng(0).integers(0, 256, (8, 8, 3), np.uint8)
    fuzzy_relations(typical_points(ward(image, 2), 2))
    yield
    marginals = dense_crf(image, np.full((8, 8, 2), 0.5, np.float32), 1)
    yield
    full_mask(without_specks(marginals, np.zeros((8, 8), bool)), np.arange(2), image, image.repeat(2, 0))
    yield
    import skfuzzy.cluster  # noqa: F401


if __name__ == "__main__":
    list(warm_up())
