"""What can be worked out again. An entry that is damaged, or cannot be written, only costs time."""

import os
import shutil
import zlib
from contextlib import suppress
from pathlib import Path

from ..paths import write_whole

_MODELS_KEPT = 3


def size_limit() -> int:
    """Bytes of features that a project keeps: `LABELER_CACHE_GB`, or 5 GB."""
    return int(float(os.environ.get("LABELER_CACHE_GB") or 5) * 1e9)


class Cache:
    """Entries of a few kinds, a file each."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._room: int | None = None

    def get(self, kind: str, key: str) -> bytes | None:
        with suppress(OSError):
            stored = self._path(kind, key).read_bytes()
            if (data := stored[4:]) and stored[:4] == zlib.crc32(data).to_bytes(4):
                return data
        return None

    def put(self, kind: str, key: str, data: bytes) -> None:
        if not self.folder.parent.is_dir():  # a project that has gone, or was never made, is not made here
            return
        with suppress(OSError):
            write_whole(self._path(kind, key), zlib.crc32(data).to_bytes(4) + data)
            if kind == "models":
                for _, _, path in self._entries(kind)[_MODELS_KEPT:]:
                    path.unlink()
            elif kind == "features":
                self._room = self._trimmed() if self._room is None or self._room < len(data) else self._room - len(data)

    def size(self) -> int:
        return sum(size for _, size, _ in self._entries("*"))

    def clear(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)
        self._room = None

    def _trimmed(self) -> int:
        """Return the room that is left. If there is none, drop the newest tenth: the oldest are learned from most."""
        entries = self._entries("features")
        room = size_limit() - sum(size for _, size, _ in entries)
        for _, size, path in entries if room < size_limit() / 100 else []:
            if room < size_limit() / 10:
                path.unlink(missing_ok=True)
                room += size
        return room

    def _path(self, kind: str, key: str) -> Path:
        return self.folder / kind / key[-2:] / key

    def _entries(self, kind: str) -> list[tuple[float, int, Path]]:
        """Each one's time, size and path, the newest first."""
        entries = []
        for path in self.folder.glob(f"{kind}/*/[!.]*"):
            with suppress(FileNotFoundError):
                status = path.stat()
                entries.append((status.st_mtime, status.st_size, path))
        return sorted(entries, reverse=True)


class Outbox(Cache):
    """The cache as another machine uses it: it reads, and hands what it would write back to the client."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self.entries: list[tuple[str, str, bytes]] = []

    def put(self, kind: str, key: str, data: bytes) -> None:
        self.entries.append((kind, key, data))
