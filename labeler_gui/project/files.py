"""Keep the project's list of pictures in step with the disk. Work follows a picture that moves."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from .masks import digest
from .project import Project
from .records import File


def reconcile(project: Project, found: Mapping[str, tuple[int, int]]) -> None:
    """`found` gives the size and time of every picture under the root, by relative path."""
    files = dict(project.files)
    updates: dict[int, File] = {}
    lost: dict[int, dict[int, File]] = defaultdict(dict)  # by size
    for picture, file in files.items():
        if file.path not in found:
            lost[file.size][picture] = file
            updates[picture] = replace(file, missing=True)
        elif (facts := found[file.path]) != (file.size, file.modified):
            content = _content(project.root / file.path) if picture in project.works else ""
            changed = file.changed or (picture in project.works and content != file.digest)
            updates[picture] = File(file.path, *facts, content, changed=changed)
        elif file.missing:
            updates[picture] = replace(file, missing=False)
    _follow_swaps(files, updates)
    following = max(files, default=-1) + 1
    for path in sorted(found.keys() - {file.path for file in files.values()}):
        file = File(path, *found[path])
        if (moved := _same(file, lost.get(file.size, {}), project.root)) is None:
            updates[following], following = file, following + 1
        else:
            updates[moved] = replace(lost[file.size].pop(moved), path=path, modified=file.modified, missing=False)
    with project.change(None):
        for picture, file in updates.items():
            project.put("file", picture, file)
        if updates:
            project.sort()


def note_digests(project: Project, digests: Mapping[int, str]) -> None:
    with project.change(None):
        for picture, content in digests.items():
            if content and not project.files[picture].digest:
                project.put("file", picture, replace(project.files[picture], digest=content))


def _follow_swaps(files: dict[int, File], updates: dict[int, File]) -> None:
    """Where renaming has only passed names around among pictures with work, each keeps its own work."""
    now = {file.digest: file for file in updates.values() if file.changed and file.digest and not file.missing}
    swapped = {picture: now[files[picture].digest] for picture in updates if files[picture].digest in now}
    if sorted(file.path for file in swapped.values()) == sorted(files[picture].path for picture in swapped):
        updates.update({picture: replace(file, changed=files[picture].changed) for picture, file in swapped.items()})


def _same(file: File, candidates: dict[int, File], root: Path) -> int | None:
    """Which lost picture of the same size a new file is: by content where that is known, and else by time."""
    content = _content(root / file.path) if any(old.digest for old in candidates.values()) else ""
    same = [
        picture
        for picture, old in candidates.items()
        if (old.digest == content if old.digest else old.modified == file.modified)
    ]
    return max(same, key=lambda picture: Path(candidates[picture].path).name == Path(file.path).name, default=None)


def _content(path: Path) -> str:
    try:
        return digest(path.read_bytes())
    except OSError:
        return ""
