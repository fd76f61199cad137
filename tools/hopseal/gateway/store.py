# SPDX-License-Identifier: Apache-2.0
"""Readings, status reports and events in SQLite. A store that fails never stops the gateway."""

import contextlib
import json
import logging
import math
import os
import sqlite3
from collections import deque
from collections.abc import Callable
from pathlib import Path

from hopseal.errors import HopsealError
from hopseal.events import Event

SCHEMA_VERSION = 1
KEEP_S = 30 * 86_400.0
MAX_ROWS = 10_000_000
"""In each table."""
MAX_WAITING = 20_000
"""Rows held in memory while the file cannot be written."""
RETRY_S = 5.0

_APPLICATION_ID = int.from_bytes(b"HpSl", "big")
_TABLES = ("readings", "status", "events")
_SCHEMA = f"""
BEGIN;
CREATE TABLE readings (
    id INTEGER PRIMARY KEY, time REAL NOT NULL, sink TEXT, node TEXT NOT NULL,
    boot INTEGER NOT NULL, seq INTEGER NOT NULL, name TEXT NOT NULL, value,
    UNIQUE (node, boot, seq, name)
);
CREATE TABLE status (
    id INTEGER PRIMARY KEY, time REAL NOT NULL, sink TEXT, node TEXT NOT NULL, fields TEXT NOT NULL
);
CREATE TABLE events (
    id INTEGER PRIMARY KEY, time REAL NOT NULL, sink TEXT, kind TEXT NOT NULL, fields TEXT NOT NULL
);
PRAGMA application_id = {_APPLICATION_ID};
PRAGMA user_version = {SCHEMA_VERSION};
COMMIT;
"""
_READING = "INSERT OR IGNORE INTO readings VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)"
_STATUS = "INSERT INTO status VALUES (NULL, ?, ?, ?, ?)"
_EVENT = "INSERT INTO events VALUES (NULL, ?, ?, ?, ?)"

# Rows go a few at a time, so that routing never waits long.
_PRUNE_ROWS = 2_000
_PRUNE_AGAIN_S, _PRUNE_IDLE_S = 0.1, 60.0

log = logging.getLogger(__name__)


class Store:
    """Rows wait in memory until `flush`. `clock` gives the time that is stored with each.

    Raises HopsealError for a file that is not a store of this version, and leaves it alone.
    """

    def __init__(self, path: Path, clock: Callable[[], float], keep_s: float = KEEP_S) -> None:
        self.path = path
        self.failure: str | None = None
        self.lost = 0
        """Rows that found no room in memory either."""
        self._clock, self._keep_s = clock, keep_s
        self._waiting: deque[tuple[str, tuple[object, ...]]] = deque(maxlen=MAX_WAITING)
        self._database: sqlite3.Connection | None = None
        self._retry_at = self._prune_at = -math.inf
        try:
            self._connection()
        except (sqlite3.OperationalError, OSError) as error:
            self._fail(error)
        except sqlite3.Error as error:
            raise HopsealError(f"{path} is damaged ({error}); move it away") from None

    @property
    def deadline(self) -> float:
        """When to call `flush` even if nothing was added."""
        return self._retry_at if self.failure else self._prune_at

    def add_reading(
        self, sink: str | None, node: str, boot: int, seq: int, name: str, value: float
    ) -> None:
        """One that is there already, from any sink, is left out."""
        self._add(_READING, sink, node, boot, seq, name, value)

    def add_status(self, sink: str | None, node: str, event: Event) -> None:
        self._add(_STATUS, sink, node, _fields(event))

    def add_event(self, sink: str | None, event: Event) -> None:
        # JSON can spell half of a surrogate pair, which SQLite cannot take.
        kind = event["event"].encode(errors="replace").decode()
        self._add(_EVENT, sink, kind, _fields(event))

    def flush(self, now: float) -> None:
        """Once this has returned with no `failure`, the rows outlast the process."""
        if now < self.deadline and (self.failure or not self._waiting):
            return
        try:
            database = self._connection()
            # Old rows go first and by themselves, since that may be what makes room.
            if now >= self._prune_at:
                with database:
                    more = [self._prune(database, table) for table in _TABLES]
                self._prune_at = now + (_PRUNE_AGAIN_S if any(more) else _PRUNE_IDLE_S)
            if self.failure:
                # A log that has been copied into the file is written from its start again.
                with contextlib.suppress(sqlite3.OperationalError):
                    database.execute("PRAGMA wal_checkpoint")
            with database:
                for statement, values in self._waiting:
                    database.execute(statement, values)
        except (sqlite3.Error, OSError, HopsealError) as error:
            self._retry_at = now + RETRY_S
            self._fail(error)
            return
        if self.failure and self._waiting:
            log.info("%s is written again; %d rows were lost so far", self.path, self.lost)
            self.failure = None
        self._retry_at = now + RETRY_S
        self._waiting.clear()

    def close(self) -> None:
        self.flush(math.inf)
        if self._waiting:
            log.error("%d rows could not be written to %s", len(self._waiting), self.path)
        if self._database:
            self._database.close()

    def _add(self, statement: str, *values: object) -> None:
        self.lost += len(self._waiting) == MAX_WAITING
        self._waiting.append((statement, (self._clock(), *values)))

    def _fail(self, error: Exception) -> None:
        cause = str(error)
        with contextlib.suppress(OSError):
            if not os.statvfs(self.path.parent).f_bavail:
                cause = "the disk is full"
        if isinstance(error, PermissionError):
            cause = "this user may not open it; if root started the gateway, start it again"
        if cause != self.failure:
            log.error(
                "cannot write to %s: %s. Routing goes on, and the newest %d rows wait in memory",
                *(self.path, cause, MAX_WAITING),
            )
        self.failure = cause

    def _connection(self) -> sqlite3.Connection:
        if self._database is None:
            self.path.touch(0o600)
            # It never waits for another program's lock. One thread at a time uses it.
            database = sqlite3.connect(self.path, timeout=0, check_same_thread=False)
            try:
                self._prepare(database)
            except BaseException:
                database.close()
                raise
            self._database = database
        return self._database

    def _prepare(self, database: sqlite3.Connection) -> None:
        (owner,) = database.execute("PRAGMA application_id").fetchone()
        (version,) = database.execute("PRAGMA user_version").fetchone()
        empty = not database.execute("SELECT 1 FROM sqlite_master").fetchone()
        if not empty and owner != _APPLICATION_ID:
            raise HopsealError(f"{self.path} is another program's database; move it away")
        if not empty and version != SCHEMA_VERSION:
            raise HopsealError(
                f"{self.path} has schema {version}, and this release reads {SCHEMA_VERSION}"
            )
        database.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA temp_store = MEMORY;"
            "PRAGMA journal_size_limit = 8000000;"
        )
        # Either way this writes, so all three files are open before any privilege is dropped.
        database.executescript(_SCHEMA if empty else f"PRAGMA user_version = {SCHEMA_VERSION}")

    def _prune(self, database: sqlite3.Connection, table: str) -> bool:
        """Delete among the oldest rows, and give whether there may be more to delete."""
        deleted = database.execute(
            f"DELETE FROM {table} WHERE id < (SELECT min(id) FROM {table}) + ?"
            f" AND (time < ? OR id <= (SELECT max(id) FROM {table}) - ?)",
            (_PRUNE_ROWS, self._clock() - self._keep_s, MAX_ROWS),
        )
        return deleted.rowcount > 0


def _fields(event: Event) -> str:
    return json.dumps({k: v for k, v in event.items() if k != "event"}, separators=(",", ":"))
