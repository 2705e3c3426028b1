"""A project in memory. Every change is one undoable transaction, which the writer then saves."""

import re
import sqlite3
import threading
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from filelock import BaseFileLock

from ..engine.settings import Settings
from ..errors import DamagedProjectError, LabelerError
from ..names import BACKGROUND, folded
from . import location, masks
from .cache import Cache
from .database import NAME, Database, Key
from .records import NO_WORK, Class, File, Work
from .writer import Writer

type Edit = tuple[str, dict[Key, Any]]  # a title, and the records as they were on the other side of it
BLOB_OPTIONS = ("library", "measures")
_settings = lru_cache(8)(Settings)


class Project:
    """Any thread may read the tables, taking a `list` of one before it loops. Changes take turns."""

    def __init__(self, folder: Path, home: Path | None = None, holder: str | None = "a program") -> None:
        """With no `holder`, nothing is saved, and the project may be open elsewhere."""
        self.folder = folder.resolve()
        self.root, self.home = location.locate(self.folder, home, make=bool(holder))
        self.files: dict[int, File] = {}
        self.works: dict[int, Work] = {}
        self.classes: dict[int, Class] = {}
        self.options: dict[str, Any] = {}
        self.order: list[int] = []  # the pictures under `folder`, by name
        self.undoable: list[Edit] = []
        self.redoable: list[Edit] = []
        self.listener: Callable[[set[Key]], None] = lambda keys: None  # called on the thread that made the change
        self.cache = Cache(self.home / "cache")
        self.writer: Writer | None = None
        self._tables: dict[str, dict[Any, Any]] = {
            "file": self.files,
            "work": self.works,
            "class": self.classes,
            "option": self.options,
        }
        self._prefix = "".join(f"{part}/" for part in self.folder.relative_to(self.root).parts)
        self._database = Database(self.home / NAME)
        self._turn = threading.RLock()
        self._holder = holder
        self._lock: BaseFileLock | None = None
        self._before: dict[Key, Any] | None = None
        self._blobs: dict[str, bytes] = {}  # not yet handed to the writer
        try:
            self._load()
        except BaseException as error:
            self.close()
            if isinstance(error, OSError | sqlite3.Error):
                raise LabelerError(
                    f"The project in {self.home} cannot be written ({error}). Make room or allow writing there, "
                    "or copy that folder elsewhere and name it with --project."
                ) from error
            raise

    def __enter__(self) -> Project:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
        if self.writer and self.writer.error:
            raise LabelerError(self.writer.error)

    def close(self) -> None:
        if self.writer:
            self.writer.close()
        if self._lock:
            self._lock.release()

    # Reading

    def work(self, picture: int) -> Work:
        return self.works.get(picture, NO_WORK)

    def name(self, picture: int) -> str:
        return self.files[picture].path.removeprefix(self._prefix)

    def path(self, picture: int) -> Path:
        return self.root / self.files[picture].path

    def check_folder(self) -> None:
        if not self.root.is_dir():
            raise LabelerError(f"{self.root} is gone. Your work is kept: bring the folder back, and try again.")

    def included(self) -> list[int]:
        """The pictures to label and export."""
        return [picture for picture in self.order if not (self.work(picture).excluded or self.files[picture].missing)]

    @property
    def names(self) -> dict[int, str]:
        """The classes in use, by id."""
        return {label: entry.name for label, entry in sorted(self.classes.items()) if entry.becomes is None}

    def label(self, name: str) -> int | None:
        wanted = folded(name)
        return next((label for label, known in self.names.items() if folded(known) == wanted), None)

    @property
    def background(self) -> int | None:
        return self.label(BACKGROUND)

    @property
    def locked(self) -> tuple[int, ...]:
        return tuple(label for label, entry in list(self.classes.items()) if entry.locked)

    @property
    def has_lessons(self) -> bool:
        """Whether there is anything to learn from."""
        return "library" in self.options or any(work.tags or work.edited for work in list(self.works.values()))

    @property
    def settings(self) -> Settings:
        return _settings(**self.options.get("settings", {}))

    def aliases(self) -> bytes:
        """What each of the 256 values of a stored mask means today, after merges and deletions."""
        table = bytearray(range(256))
        for label, entry in list(self.classes.items()):
            table[label] = label if entry.becomes is None else entry.becomes
        return bytes(table)

    def blob(self, name: str) -> bytes:
        return self._blobs.get(name) or (self.writer and self.writer.blobs.get(name)) or self._database.blob(name)

    def stored_mask(self, name: str) -> np.ndarray:
        mask, aliases = masks.unpack(self.blob(name)), self.aliases()
        return mask if aliases == bytes(range(256)) else np.frombuffer(aliases, np.uint8)[mask]

    def mask(self, work: Work) -> np.ndarray:
        """An edited or approved mask, for work that has one."""
        return masks.stamped(self.stored_mask(work.mask), work.stamps, self.blob)

    # Changing

    @contextmanager
    def change(self, title: str | None) -> Iterator[None]:
        """A transaction: whole, or on an error not at all. One with no title is not undoable. Inner ones join it."""
        with self._turn:
            if self._before is not None:
                yield
                return
            self._before = before = dict[Key, Any]()
            try:
                yield
            except BaseException:
                self._swap(before)
                raise
            finally:
                self._before = None
            before = {key: old for key, old in before.items() if old != self._tables[key[0]].get(key[1])}
            if title and (undoable := {key: old for key, old in before.items() if key[0] != "file"}):
                self.undoable.append((title, undoable))
                self.redoable.clear()
            self._publish(before)

    def put(self, kind: str, key: Any, record: Any) -> None:
        """Set a record, or with None delete it, inside a `change`."""
        assert self._before is not None
        self._before.setdefault(
            (kind, key), self._swap({(kind, key): None if record == NO_WORK else record})[kind, key]
        )

    def store(self, data: bytes) -> str:
        """Keep a blob, inside a `change`, and return its name."""
        self._blobs[name := masks.digest(data)] = data
        return name

    def undo(self) -> Edit | None:
        return self._move(self.undoable, self.redoable)

    def redo(self) -> Edit | None:
        return self._move(self.redoable, self.undoable)

    def flush(self) -> None:
        """Wait until every change is on disk, or raise the reason that it cannot be."""
        if self.writer:
            self.writer.flush()

    def sort(self) -> None:
        """By name, with runs of digits in the order of their values."""

        def key(path: str) -> str:
            return re.sub(r"\d+", lambda digits: digits[0].zfill(20), path.casefold()) + "\0" + path

        keys = {
            picture: key(file.path) for picture, file in list(self.files.items()) if file.path.startswith(self._prefix)
        }
        self.order = sorted(keys, key=keys.__getitem__)

    def save_as(self, home: Path) -> list[int]:
        """Carry on in another folder, with all that is saved so far and all that is not.

        If the old file is gone, so are the masks that only it held. Their pictures are returned, and keep their tags.
        """
        assert self.writer and self._lock and self._holder
        if location.has_project(home := home.resolve()):
            raise LabelerError(f"{home} already holds a project. Choose another folder.")
        with self.change(None):
            try:
                lock = location.hold(home, self._holder)
                database = Database(home / NAME)
                pending = dict(self.writer.blobs)
                if self._database.path.exists():
                    self._database.copy_to(database.path)
                else:
                    database.create()
                    self.undoable.clear()
                    self.redoable.clear()
                lost = self._drop_all_but(database.blob_names() | set(pending))
            except (OSError, sqlite3.Error) as error:
                raise LabelerError(f"The project could not be saved in {home}: {error}.") from error
            self._lock.release()
            location.note_move(self.root, self.home, home)
            self.home, self._lock, self.cache.folder = home, lock, home / "cache"
            self._database = self.writer.database = database
            records = {(kind, key): record for kind, table in self._tables.items() for key, record in table.items()}
            self.writer.put(records, pending)
        self.flush()
        return lost

    def _drop_all_but(self, blobs: set[str]) -> list[int]:
        for name in BLOB_OPTIONS:
            if self.options.get(name) not in blobs:
                self.put("option", name, None)
        lost = [picture for picture, work in self.works.items() if not work.blobs <= blobs]
        for picture in lost:
            self.put("work", picture, replace(self.works[picture], stamps=()).unsettled())
        return lost

    def _load(self) -> None:
        self._lock = location.hold(self.home, self._holder) if self._holder else None
        if self._database.path.exists():
            self._swap(self._database.load())
        elif location.has_project(self.home):
            raise DamagedProjectError(
                f"{self._database.path} is gone. `labeler restore FOLDER` brings back its backup."
            )
        elif self._holder:
            self._database.create()
        if self._holder:
            used = {self.options.get(name, "") for name in BLOB_OPTIONS}
            for work in self.works.values():
                used |= work.blobs
            with suppress(sqlite3.Error):  # blobs that only undo could reach; they can wait for another day
                self._database.keep_blobs(used)
            self.writer = Writer(self._database)
        if "identity" not in self.options:
            with self.change(None):
                self.put("option", "identity", uuid.uuid4().hex)
                self.put("class", 0, Class(BACKGROUND, "#000000"))
        self.sort()

    def _swap(self, records: dict[Key, Any]) -> dict[Key, Any]:
        old = {}
        for (kind, key), record in records.items():
            table = self._tables[kind]
            old[kind, key] = table.get(key)
            if record is None:
                table.pop(key, None)
            else:
                table[key] = record
        return old

    def _move(self, source: list[Edit], target: list[Edit]) -> Edit | None:
        with self._turn:
            if not source:
                return None
            title, records = source.pop()
            target.append((title, self._swap(records)))
            self._publish(records)
            return target[-1]

    def _publish(self, changed: dict[Key, Any]) -> None:
        if changed and self.writer:
            self.writer.put({key: self._tables[key[0]].get(key[1]) for key in changed}, self._blobs)
            self._blobs = {}
        if changed:
            self.listener(set(changed))


def restore(folder: Path, home: Path | None = None) -> Path:
    """Replace a project's file by its backup. Return where the old file now is."""
    home = location.locate(folder.resolve(), home)[1]
    lock = location.hold(home, "labeler restore")
    try:
        return Database(home / NAME).restore()
    finally:
        lock.release()
