"""Masks as stored bytes, and a person's exact edits laid over them."""

import hashlib
import struct
import zlib
from collections.abc import Callable, Iterable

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


def stamped(under: np.ndarray, stamps: Iterable[Stamp], blob: Callable[[str], bytes]) -> np.ndarray:
    mask = under.copy()
    for stamp in stamps:
        paint(mask, under, stamp.label, stamp.left, stamp.top, unpack(blob(stamp.bitmap)).view(bool))
    return mask


def paint(mask: np.ndarray, under: np.ndarray, label: int, left: int, top: int, bitmap: np.ndarray) -> None:
    box = np.s_[top : top + bitmap.shape[0], left : left + bitmap.shape[1]]
    np.copyto(mask[box], under[box] if label == ERASE else np.uint8(label), where=bitmap)
