"""A folder that we write into. Its manifest lists what we wrote, and no other file is ever replaced."""

import hashlib
import json
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from ..errors import LabelerError
from ..names import folded
from ..paths import write_whole

MANIFEST = ".labeler-manifest.jsonl"


class ForeignFileError(LabelerError):
    """A file that we did not write, or that someone has changed, is in the way."""


class Output:
    """A line goes into the manifest before its file is written, so a run that is killed can be resumed."""

    def __init__(self, folder: Path, owner: str = "") -> None:
        self.folder, self._owner = folder, owner
        self._listed = read_manifest(folder)
        self._written: set[str] = set()

    def write(self, name: str, data: bytes) -> None:
        path, content = self.folder / name, _hash(data)
        if not path.resolve().is_relative_to(self.folder.resolve()):
            raise ForeignFileError(f"{name} would lie outside {self.folder}")
        try:
            present = _hash(path.read_bytes()) if path.exists() else None
            if present not in (None, content) and present not in self._listed.get(name, {}):
                raise ForeignFileError(f"{path} is in the way: Labeler did not write it, or it has been changed since")
            self._written.add(name)
            if present != content:
                self._list(name, content)
                write_whole(path, data)
        except OSError as error:
            raise LabelerError(f"{path} could not be written: {error.strerror}.") from error

    def remove_stale(self) -> None:
        """Delete what the same owner wrote earlier and not this time, such as the mask of a picture now excluded."""
        written = {folded(name): self.folder / name for name in self._written}
        for name in self._listed.keys() - self._written:
            with suppress(OSError):
                path, twin = self.folder / name, written.get(folded(name))
                if twin and twin.samefile(path):  # where letter case is ignored, the old name is the new file
                    continue
                inside = path.resolve().is_relative_to(self.folder.resolve())
                if inside and self._listed[name].get(_hash(path.read_bytes())) == self._owner:
                    path.unlink()

    def _list(self, name: str, content: str) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        with (self.folder / MANIFEST).open("a", encoding="ascii") as manifest:
            manifest.write("\n" + json.dumps([name, content, self._owner]))
        self._listed.setdefault(name, {})[content] = self._owner


def read_manifest(folder: Path) -> dict[str, dict[str, str]]:
    """For each file that we wrote there, the hashes that it has had and who wrote each."""
    listed: dict[str, dict[str, str]] = {}
    with suppress(OSError):
        for line in (folder / MANIFEST).read_bytes().splitlines():
            with suppress(ValueError, TypeError):  # a line that a crash cut short
                name, content, owner = map(str, json.loads(line))
                listed.setdefault(name, {})[content] = owner
    return listed


def output_stems[K](paths: Mapping[K, str], flat: bool = False) -> dict[K, str]:
    """A name for each picture's output that no other has, even where letter case is ignored.

    It is the path without its extension, or with it where pictures share a stem.
    """
    whole = {key: path.replace("/", "__") if flat else path for key, path in paths.items()}
    short = {key: path.rpartition(".")[0] for key, path in whole.items()}
    shared = Counter(map(folded, short.values()))
    stems, taken = {}, set()
    for key in sorted(paths, key=lambda key: shared[folded(short[key])] == 1):
        wanted = stem = whole[key] if shared[folded(short[key])] > 1 else short[key]
        number = 1
        while folded(stem) in taken:
            number += 1
            stem = f"{wanted}~{number}"
        stems[key] = stem
        taken.add(folded(stem))
    return stems


def _hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:20]
