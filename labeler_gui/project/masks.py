"""Masks as stored bytes, and a person's exact edits laid over them."""

import hashlib
import struct
import zlib
from collections.abc import Callable, Collection, Iterable

import numpy as np

from .records import ERASE, Stamp

_HEADER = struct.Struct("<II")


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]


def pack(mask: np.ndarray) -> bytes:
    packer = zlib.compressobj(1, strategy=zlib.Z_RLE)
    return _HEADER.pack(*mask.shape) + packer.compress(np.ascontiguousarray(mask, np.uint8).data) + packer.flush()


def shape(data: bytes) -> tuple[int, ...]:
    return _HEADER.unpack_from(data)


def unpack(data: bytes) -> np.ndarray:
    """A read-only array."""
    height, width = shape(data)
    return np.frombuffer(zlib.decompress(data[_HEADER.size :], bufsize=height * width), np.uint8).reshape(height, width)


def holding(mask: np.ndarray, labels: Iterable[int]) -> np.ndarray:
    """Which pixels have one of these labels."""
    return np.isin(np.arange(256), list(labels))[mask]


def keeping(mask: np.ndarray, before: np.ndarray | None, locked: Collection[int]) -> np.ndarray:
    """A new mask, in which the pixels of locked classes stay as they were."""
    return np.where(holding(before, locked), before, mask) if locked and before is not None else mask


def stamped(under: np.ndarray, stamps: Iterable[Stamp], blob: Callable[[str], bytes]) -> np.ndarray:
    mask = under.copy()
    for stamp in stamps:
        paint(mask, under, stamp.label, stamp.left, stamp.top, unpack(blob(stamp.bitmap)).view(bool))
    return mask


def paint(mask: np.ndarray, under: np.ndarray, label: int, left: int, top: int, bitmap: np.ndarray) -> None:
    box = np.s_[top : top + bitmap.shape[0], left : left + bitmap.shape[1]]
    np.copyto(mask[box], under[box] if label == ERASE else np.uint8(label), where=bitmap)
