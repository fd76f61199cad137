# SPDX-License-Identifier: Apache-2.0
"""Reads samples from a store, which a gateway may be writing."""

import contextlib
import sqlite3
from collections.abc import Iterator
from pathlib import Path

from hopseal.errors import HopsealError
from hopseal.gateway import store
from hopseal.gateway.model import Sample

_QUERY = """
SELECT node, name, value, time, unit, verified, boot, seq, boolean FROM readings
WHERE (:node IS NULL OR node = :node) AND (:name IS NULL OR name = :name)
  AND (:since IS NULL OR time >= :since) AND (:until IS NULL OR time < :until)
ORDER BY time, id
"""


def read(
    path: Path,
    node: str | None = None,
    name: str | None = None,
    since: float | None = None,
    until: float | None = None,
) -> Iterator[Sample]:
    """Give them oldest first."""
    wanted = {"node": node, "name": name, "since": since, "until": until}
    try:
        with contextlib.closing(
            sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)
        ) as database:
            store.check_kind(database, path)
            for row in database.execute(_QUERY, wanted):
                yield _sample_of(path, row)
    except (sqlite3.Error, UnicodeEncodeError) as error:
        raise HopsealError(f"cannot read {path}: {error}") from None


def _sample_of(path: Path, row: tuple[object, ...]) -> Sample:
    match row:
        case (
            str(node),
            str(name),
            int() | float() as value,
            float(time),
            str(unit),
            verified,
            int(boot),
            int(seq),
            boolean,
        ) if 0 <= time < 1e11 and abs(value) < 1e12:
            return Sample(
                node, name, bool(value) if boolean else value, time, unit, bool(verified), boot, seq
            )
    raise HopsealError(f"{path} has a row that no gateway wrote")
