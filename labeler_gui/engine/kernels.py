"""Functions that numba compiles, and the vectors that they use. numba itself is only loaded by the first call.

A pixel holds few labels, and numba does not vectorise such short loops. So labels are handled `LANES` at a time, as
one value that can be added and multiplied. The functions below say what that means; `lowering.py` compiles them.
"""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

LANES = 8


class kernel[**P, R]:
    """A compiled function that releases the GIL, and is kept on disk."""

    def __init__(self, function: Callable[P, R]) -> None:
        self._function = function

    @cached_property
    def compiled(self) -> Callable[P, R]:
        from .lowering import compiled

        return compiled(self._function)

    def __call__(self, *arguments: P.args, **keywords: P.kwargs) -> R:
        return self.compiled(*arguments, **keywords)


def load(array: np.ndarray, at: Any) -> np.ndarray:
    """The array is contiguous float32. Compiled, nothing checks its bounds."""
    return array.ravel()[at + np.arange(LANES)]


def store(array: np.ndarray, at: Any, lanes: np.ndarray) -> None:
    array.ravel()[at + np.arange(LANES)] = lanes


def spread(number: Any) -> np.ndarray:
    return np.full(LANES, number, np.float32)


def total(lanes: np.ndarray) -> np.float32:
    return lanes.sum()
