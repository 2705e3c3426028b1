"""The project's SQLite file: records as JSON, and blobs by digest."""

import re
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any

from ..errors import DamagedProjectError, LabelerError
from .masks import digest
from .records import decode, encode

FORMAT = 1
NAME, BACKUP = "project.sqlite", "backup.sqlite"
type Key = tuple[str, Any]  # the kind of record, and its id or name
_SCHEMA = f"""
    CREATE TABLE records (kind TEXT, key, value TEXT NOT NULL, PRIMARY KEY (kind, key)) WITHOUT ROWID;
    CREATE TABLE blobs (digest TEXT PRIMARY KEY, data BLOB NOT NULL);
    PRAGMA user_version = {FORMAT};
"""


class Database:
    """Each call has a connection of its own, so any thread may call, and a folder that comes back works again."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def create(self) -> None:
        with _replacing(self.path) as connection:
            connection.executescript(_SCHEMA)

    def load(self) -> dict[Key, Any]:
        with self._reading() as connection:
            if (version := connection.execute("PRAGMA user_version").fetchone()[0]) > FORMAT:
                raise LabelerError(
                    f"{self.path} has format {version}, from a newer Labeler. It was left as it is: update Labeler."
                )
            _check(connection)
            rows = connection.execute("SELECT kind, key, value FROM records")
            return {(kind, key): decode(kind, value) for kind, key, value in rows}

    def blob(self, name: str) -> bytes:
        with self._reading() as connection:
            (data,) = connection.execute("SELECT data FROM blobs WHERE digest = ?", (name,)).fetchone()
            if digest(data) != name:
                raise ValueError("a mask is not as it was stored")
            return bytes(data)

    def write(self, records: Mapping[Key, Any], blobs: Mapping[str, bytes]) -> None:
        """All or nothing. A record of None is deleted."""
        with self._connect() as connection, connection:
            connection.executemany("INSERT OR REPLACE INTO blobs VALUES (?, ?)", blobs.items())
            kept = ((*key, encode(key[0], record)) for key, record in records.items() if record is not None)
            connection.executemany("INSERT OR REPLACE INTO records VALUES (?, ?, ?)", kept)
            gone = (key for key, record in records.items() if record is None)
            connection.executemany("DELETE FROM records WHERE kind = ? AND key = ?", gone)

    def blob_names(self) -> set[str]:
        with self._connect() as connection:
            return {name for (name,) in connection.execute("SELECT digest FROM blobs")}

    def keep_blobs(self, used: set[str]) -> None:
        with self._connect() as connection, connection:
            connection.executemany("DELETE FROM blobs WHERE digest = ?", zip(self.blob_names() - used))

    def copy_to(self, path: Path) -> None:
        """A copy that fails its check replaces nothing."""
        with self._connect() as source, _replacing(path) as copy:
            source.backup(copy)
            _check(copy)

    def restore(self) -> Path:
        """Put the backup in the project's place. Return where the old file was moved to."""
        backup = Database(self.path.with_name(BACKUP))
        restored = self.path.with_name("restored.sqlite")
        if not backup.path.exists():
            raise LabelerError(f"There is no backup at {backup.path}.")
        backup.load()
        backup.copy_to(restored)
        aside = self.path.with_name(f"replaced-{datetime.now():%Y%m%d-%H%M%S-%f}.sqlite")
        for suffix in ("-journal", ""):
            if (part := Path(f"{self.path}{suffix}")).exists():
                part.rename(f"{aside}{suffix}")
        restored.replace(self.path)
        return aside

    def _connect(self) -> closing[sqlite3.Connection]:
        return closing(sqlite3.connect(f"{uri(self.path.absolute())}?mode=rw", timeout=30, uri=True))

    @contextmanager
    def _reading(self) -> Iterator[sqlite3.Connection]:
        try:
            with self._connect() as connection:
                yield connection
        except (sqlite3.Error, ValueError, TypeError, LookupError, AttributeError) as error:
            if getattr(error, "sqlite_errorname", "").startswith(("SQLITE_CANTOPEN", "SQLITE_BUSY", "SQLITE_IOERR")):
                raise LabelerError(f"{self.path} cannot be read just now ({error}).") from error
            raise DamagedProjectError(
                f"{self.path} is damaged ({error}). It was left as it is. "
                "`labeler restore FOLDER` puts the automatic backup in its place."
            ) from error


def uri(path: Path) -> str:
    """SQLite takes no host, so that of a Windows share goes into the path."""
    return re.sub("^file://(?!/)", "file:////", path.as_uri())


def _check(connection: sqlite3.Connection) -> None:
    if (verdict := connection.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
        raise sqlite3.DatabaseError(verdict.splitlines()[-1])


@contextmanager
def _replacing(path: Path) -> Iterator[sqlite3.Connection]:
    partial = path.with_suffix(".partial")
    partial.unlink(missing_ok=True)
    try:
        with closing(sqlite3.connect(partial)) as connection:
            yield connection
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
