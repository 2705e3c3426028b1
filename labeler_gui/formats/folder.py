"""Which files of a folder are its pictures, and which picture a name in someone's file means."""

import os
import re
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from ..errors import LabelerError
from ..names import folded
from .output import MANIFEST, output_stems, read_manifest
from .pictures import SUFFIXES

MOST_PICTURES = 1_000_000
_SYSTEM_FOLDERS = ("__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information")


def list_pictures(root: Path, skip: Path | None = None) -> dict[str, tuple[int, int]]:
    """Each picture's size and time, by relative path. Hidden files and our own output are left out."""
    found: dict[str, tuple[int, int]] = {}
    ours: set[str] = set()
    pending, visited = [(root, "")], {skip.resolve()} - {root.resolve()} if skip else set()
    while pending:
        folder, prefix = pending.pop()
        if (real := folder.resolve()) in visited:
            continue
        visited.add(real)
        with suppress(OSError), os.scandir(folder) as entries:
            for entry in entries:
                if entry.name == MANIFEST:
                    ours.update(prefix + name for name in read_manifest(folder))
                elif entry.name.startswith(".") or entry.name in _SYSTEM_FOLDERS:
                    continue
                elif entry.is_dir():  # links wait until last, so that a picture gets its real path if it has one here
                    pending.insert(
                        0 if entry.is_symlink() else len(pending), (Path(entry.path), f"{prefix}{entry.name}/")
                    )
                elif has_picture_suffix(entry.name):
                    status = entry.stat(follow_symlinks=entry.is_file())
                    found[prefix + entry.name] = status.st_size, status.st_mtime_ns
                if len(found) > MOST_PICTURES + len(ours):
                    raise LabelerError(
                        f"{root} holds more than {MOST_PICTURES:,} pictures, which is a project's limit."
                    )
    return {path: facts for path, facts in found.items() if path not in ours}


def has_picture_suffix(name: str) -> bool:
    return name[name.rfind(".") :].lower() in SUFFIXES


class Finder:
    """Finds a picture by its path, by a longer path that ends in it, or by its name or stem if no other has that."""

    def __init__(self, paths: Mapping[int, str]) -> None:
        self._exact = {path: picture for picture, path in paths.items()}
        self._paths, self._stems, self._names = (defaultdict[str, set[int]](set) for _ in range(3))
        for picture, path in paths.items():
            self._paths[path := folded(path)].add(picture)
            self._stems[path.rpartition(".")[0]].add(picture)
            self._names[name := path.rpartition("/")[2]].add(picture)
            self._names[name.rpartition(".")[0]].add(picture)
        self._outputs = {
            folded(stem): {picture} for flat in (True, False) for picture, stem in output_stems(paths, flat).items()
        }

    def find(self, name: str, is_stem: bool = False) -> set[int]:
        """One picture, or none, or the several that the name could mean. A stem is what a mask's file is named."""
        if not is_stem and name in self._exact:
            return {self._exact[name]}
        parts = re.split(r"[\\/]+", folded(name))
        tables = (self._outputs, self._stems, self._paths) if is_stem else (self._paths, self._stems)
        for first in range(len(parts)):
            for table in tables:
                if found := table.get("/".join(parts[first:])):
                    return found
        return self._names.get(parts[-1], set()) if parts[:-1] in ([], ["."]) else set()
