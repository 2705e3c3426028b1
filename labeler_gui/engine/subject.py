"""A picture as the engine sees it: its description, and what a person has said of it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from .describe import Description


@dataclass(frozen=True)
class Touch:
    """A smart click or scribble."""

    label: int
    points: np.ndarray  # (n, 2) as (y, x) from 0 to 1


@dataclass(frozen=True)
class Subject:
    description: Description
    tags: tuple[int, ...] = ()
    key: int = -1  # tells the model whether it learned from this very picture
    touches: tuple[Touch, ...] = ()
    truth: np.ndarray | None = None  # an approved mask, at any size; only learning reads it
    context: str = ""  # the name of a pinned context
    words: Callable[[], np.ndarray | None] | None = None  # gives `word_scores`, which are slow and seldom needed
