# SPDX-License-Identifier: Apache-2.0
"""Readings, status reports and events in SQLite. A store that fails never stops the gateway."""

import contextlib
import json
import logging
import math
import os
import re
import sqlite3
from collections import deque
from collections.abc import Callable
from pathlib import Path

from hopseal.errors import HopsealError
from hopseal.events import Event
from hopseal.gateway.model import Sample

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
    id INTEGER PRIMARY KEY, received REAL NOT NULL, time REAL NOT NULL, sink TEXT,
    node TEXT NOT NULL, boot INTEGER NOT NULL, verified INTEGER NOT NULL, seq INTEGER NOT NULL,
    name TEXT NOT NULL, value, unit TEXT NOT NULL, boolean INTEGER NOT NULL, uptime REAL,
    UNIQUE (node, boot, verified, seq)
);
CREATE TABLE nodes (node TEXT PRIMARY KEY, time REAL NOT NULL, fields TEXT NOT NULL);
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
_READING = "INSERT OR IGNORE INTO readings VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
_DROP_PLAIN = "DELETE FROM readings WHERE node = ?2 AND boot = ?3 AND verified = 0 AND time >= ?4"
_NODE = "INSERT OR REPLACE INTO nodes (time, node, fields) VALUES (?, ?, ?)"
# No node holds more samples than this, so no older one can have waited.
_RETIMED = """
SELECT id, uptime FROM (
    SELECT id, uptime FROM readings WHERE node = ? AND boot = ? AND verified = 1
    ORDER BY seq DESC LIMIT 20000
) WHERE uptime >= ?
"""
_STATUS = "INSERT INTO status VALUES (NULL, ?, ?, ?, ?)"
_EVENT = "INSERT INTO events VALUES (NULL, ?, ?, ?, ?)"

# Rows go a few at a time, so that routing never waits long.
_PRUNE_ROWS = 2_000
_PRUNE_AGAIN_S, _PRUNE_IDLE_S = 0.1, 60.0

log = logging.getLogger(__name__)


def check_kind(database: sqlite3.Connection, path: Path) -> None:
    (owner,) = database.execute("PRAGMA application_id").fetchone()
    (version,) = database.execute("PRAGMA user_version").fetchone()
    if owner != _APPLICATION_ID:
        raise HopsealError(f"{path} is another program's database; move it away")
    if version != SCHEMA_VERSION:
        raise HopsealError(f"{path} has schema {version}, and this release reads {SCHEMA_VERSION}")


class Store:
    """Rows wait in memory until `flush`. `clock` gives the time that is stored with each.

    Raises HopsealError for a file that is not a store of this version, and leaves it alone.
    Without `durable`, no row is made to outlast a power cut of the computer.
    """

    def __init__(
        self,
        path: Path,
        clock: Callable[[], float],
        keep_s: float = KEEP_S,
        *,
        durable: bool = True,
    ) -> None:
        self.path = path
        self.failure: str | None = None
        self.lost = 0
        """Rows that found no room in memory either."""
        self.clock, self._keep_s, self._durable = clock, keep_s, durable
        self._promised = False
        self._retimings: dict[tuple[str, int], tuple[float, Callable[[float], float]]] = {}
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
        self,
        sink: str | None,
        node: str,
        boot: int,
        seq: int,
        name: str,
        value: float,
        unit: str = "",
    ) -> None:
        """Add a plain one. One that is there already, from any sink, is left out."""
        self._add(
            _READING, self.clock(), sink, node, boot, False, seq, name, value, unit, False, None
        )

    def add_sample(self, sink: str | None, sample: Sample, uptime: float) -> None:
        """Likewise for a sealed one, which was taken at `uptime` on its node's clock."""
        identity = sample.node, sample.boot, True, sample.number
        content = sample.name, sample.value, sample.unit, isinstance(sample.value, bool)
        self._add(_READING, sample.time, sink, *identity, *content, uptime)

    def drop_plain(self, node: str, boot: int, since: float) -> None:
        self._add(_DROP_PLAIN, node, boot, since)

    def retime(self, node: str, boot: int, since: float, place: Callable[[float], float]) -> None:
        """Give the samples from one uptime on the times that `place` has for their uptimes."""
        earlier, _ = self._retimings.get((node, boot), (since, place))
        self._retimings[node, boot] = min(since, earlier), place

    def keep_node(self, node: str, fields: str) -> None:
        """The node is about to be told what is stored, so the next flush waits for the disk."""
        self._promised = self._durable
        # While writing fails, one row is enough to find out when it works again.
        if not (self.failure and self._waiting):
            self._add(_NODE, node, fields)

    def read_nodes(self) -> list[tuple[str, str]]:
        try:
            rows = self._connection().execute("SELECT node, fields FROM nodes").fetchall()
        except (sqlite3.Error, OSError) as error:
            self._fail(error)
            return []
        return [
            row for row in rows if isinstance(row[0], str) and re.fullmatch("[0-9a-f]{16}", row[0])
        ]

    def add_status(self, sink: str | None, node: str, event: Event) -> None:
        self._add(_STATUS, sink, node, _fields(event))

    def add_event(self, sink: str | None, event: Event) -> None:
        # JSON can spell half of a surrogate pair, which SQLite cannot take.
        kind = event["event"].encode(errors="replace").decode()
        self._add(_EVENT, sink, kind, _fields(event))

    def flush(self, now: float) -> None:
        """Once this has returned with no `failure`, the rows outlast the process."""
        if now < self.deadline and (self.failure or not (self._waiting or self._retimings)):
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
            database.execute(f"PRAGMA synchronous = {'FULL' if self._promised else 'NORMAL'}")
            with database:
                for statement, values in self._waiting:
                    database.execute(statement, values)
                for (node, boot), (since, place) in self._retimings.items():
                    rows = database.execute(_RETIMED, (node, boot, since)).fetchall()
                    times = (
                        (max(0.0, place(uptime)), row)
                        for row, uptime in rows
                        if isinstance(uptime, float)
                    )
                    database.executemany(
                        "UPDATE readings SET time = min(?, received) WHERE id = ?", times
                    )
        except (sqlite3.Error, OSError, HopsealError) as error:
            self._retry_at = now + RETRY_S
            self._fail(error)
            return
        if self.failure and self._waiting:
            log.info("%s is written again; %d rows were lost so far", self.path, self.lost)
            self.failure = None
        self._retry_at = now + RETRY_S
        self._waiting.clear()
        self._retimings.clear()
        self._promised = False

    def close(self) -> None:
        self.flush(math.inf)
        if self._waiting:
            log.error("%d rows could not be written to %s", len(self._waiting), self.path)
        if self._database:
            self._database.close()

    def _add(self, statement: str, *values: object) -> None:
        self.lost += len(self._waiting) == MAX_WAITING
        self._waiting.append((statement, (self.clock(), *values)))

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
        empty = not database.execute("SELECT 1 FROM sqlite_master").fetchone()
        if not empty:
            check_kind(database, self.path)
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
            (_PRUNE_ROWS, self.clock() - self._keep_s, MAX_ROWS),
        )
        return deleted.rowcount > 0


def _fields(event: Event) -> str:
    return json.dumps({k: v for k, v in event.items() if k != "event"}, separators=(",", ":"))
