"""Where a folder's project lives, and who may write it."""

import os
import platform
from contextlib import suppress
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from ..errors import LabelerError
from ..paths import user_data, write_whole
from .database import BACKUP, NAME
from .masks import digest

FOLDER, _MOVED = ".labeler", "moved-to.txt"


def locate(folder: Path, given: Path | None = None, make: bool = False) -> tuple[Path, Path]:
    """The root of the pictures, which may be a parent of `folder`, and the folder of their project."""
    if not folder.is_dir():
        raise LabelerError(f"{folder} is not a folder.")
    if given:
        return folder, given.resolve()
    for root in (folder, *folder.parents):
        if home := _home_of(root):
            return root, home
        if root.name.startswith("."):  # a parent's project does not look into hidden folders
            break
    try:
        if make:  # only trying tells, since `os.access` knows nothing of Windows' permissions
            (folder / FOLDER).mkdir(exist_ok=True)
    except OSError:
        return folder, elsewhere(folder)
    return folder, folder / FOLDER


def note_move(root: Path, old: Path, new: Path) -> None:
    """From now on the folder opens `new`, if `old` was its own project and not one that was named."""
    with suppress(OSError):  # the disk may be full
        if old in (root / FOLDER, elsewhere(root), _moved(root)):
            write_whole(elsewhere(root) / _MOVED, os.fsencode(new))


def _moved(root: Path) -> Path | None:
    note = elsewhere(root) / _MOVED
    return Path(os.fsdecode(note.read_bytes())) if note.exists() else None


def _home_of(root: Path) -> Path | None:
    if (moved := _moved(root)) and not has_project(moved):
        raise LabelerError(
            f"The project of {root} was moved to {moved}, and is not there now. "
            f"Bring it back, or delete {elsewhere(root) / _MOVED} to go on from before the move."
        )
    return moved or next(filter(has_project, (elsewhere(root), root / FOLDER)), None)


def has_project(home: Path) -> bool:
    return os.access(home / NAME, os.F_OK) or os.access(home / BACKUP, os.F_OK)


def elsewhere(root: Path) -> Path:
    """The place for the project of a folder that cannot be written."""
    return user_data() / "projects" / f"{root.name[:40]}-{digest(os.fsencode(root))[:12]}"


def hold(home: Path, holder: str) -> BaseFileLock:
    """Become the project's only writer. The system frees the lock when the process ends, however it ends."""
    home.mkdir(parents=True, exist_ok=True)
    lock, note = FileLock(home / "lock", thread_local=False), home / "holder.txt"
    try:
        lock.acquire(blocking=False)
    except Timeout:
        who = note.read_text("utf-8") if note.exists() else "another Labeler"
        raise LabelerError(f"The project in {home} is held by {who}. Close that first.") from None
    with suppress(OSError):  # a full disk must not keep people from their work
        note.write_text(f"{holder} (process {os.getpid()} on {platform.node()})", "utf-8")
    return lock
