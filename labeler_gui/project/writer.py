"""The one thread that writes the project. What it cannot save stays in memory until it can."""

import logging
import sqlite3
import threading
import time
from collections.abc import Callable, Mapping
from typing import Any

from ..errors import LabelerError
from .database import BACKUP, Database, Key

_RETRY_SECONDS, _BACKUP_SECONDS = 3, 300


class Writer:
    def __init__(self, database: Database) -> None:
        self.database = database
        self.error = ""  # why the last attempt failed
        self.listener: Callable[[], None] = lambda: None  # called on the writer's thread after each attempt
        self.blobs: dict[str, bytes] = {}  # not yet on disk
        self._records: dict[Key, Any] = {}
        self._asked = self._tried = 0
        self._closing, self._next_backup = False, 0.0
        self._state = threading.Condition()
        self._thread = threading.Thread(target=self._run, name="labeler-writer", daemon=True)
        self._thread.start()

    @property
    def saved(self) -> bool:
        return self._tried == self._asked and not self.error

    def put(self, records: Mapping[Key, Any], blobs: Mapping[str, bytes]) -> None:
        """These reach the disk together, after all that was put before."""
        with self._state:
            self._records.update(records)
            self.blobs.update(blobs)
            self._asked += 1
            self._state.notify_all()

    def flush(self) -> None:
        with self._state:
            self.put({}, {})
            wanted = self._asked
            self._state.wait_for(lambda: self._tried >= wanted or self._closing)
        if self.error:
            raise LabelerError(self.error)

    def close(self) -> None:
        with self._state:
            self._closing = True
            self.put({}, {})
        self._thread.join()

    def _run(self) -> None:
        closing = behind = False
        while not closing:
            with self._state:
                due = _RETRY_SECONDS if self.error else self._next_backup - time.monotonic() if behind else None
                self._state.wait_for(lambda: self._asked > self._tried, due)
                records = self._records
                blobs = dict(self.blobs)
                asked = self._asked
                closing = self._closing
                self._records = {}
            error = self._write(records, blobs) if records or blobs else ""
            with self._state:
                if error:
                    self._records = records | self._records
                else:
                    self.blobs = {name: data for name, data in self.blobs.items() if name not in blobs}
                self.error, self._tried = error, asked
                self._state.notify_all()
            self.listener()
            behind |= bool(records)
            if behind and not error and (closing or time.monotonic() >= self._next_backup):
                self._back_up()
                behind = False

    def _write(self, records: Mapping[Key, Any], blobs: Mapping[str, bytes]) -> str:
        try:
            self.database.write(records, blobs)
        except (sqlite3.Error, OSError) as error:
            return f"{self.database.path} could not be saved: {error}."
        return ""

    def _back_up(self) -> None:
        self._next_backup = time.monotonic() + _BACKUP_SECONDS
        try:
            self.database.copy_to(self.database.path.with_name(BACKUP))
        except sqlite3.Error, OSError:
            logging.getLogger(__name__).exception("The backup was not renewed")
