"""Labeler: type what is in each picture, and get pixel masks.

`label` and `dense_crf` are loaded on first use, so that importing the package costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .errors import LabelerError

if TYPE_CHECKING:
    from .engine.meanfield import dense_crf
    from .jobs.arrays import Labelled, label

__all__ = ["LabelerError", "Labelled", "dense_crf", "label"]
_HOMES = {"dense_crf": ".engine.meanfield", "label": ".jobs.arrays", "Labelled": ".jobs.arrays"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name], __name__), name)
