# SPDX-License-Identifier: Apache-2.0
"""Stored samples as CSV or JSON Lines."""

import csv
import json
from collections.abc import Iterable
from datetime import datetime, timezone
from typing import TextIO

from hopseal import eui64
from hopseal.fleet import files
from hopseal.gateway.members import Members
from hopseal.gateway.model import Sample

COLUMNS = ("time", "eui64", "name", "key", "value", "unit", "verified")


def moment(time: float) -> str:
    text = datetime.fromtimestamp(time, timezone.utc).isoformat(timespec="milliseconds")
    return text.replace("+00:00", "Z")


def _row(sample: Sample, members: Members) -> dict[str, object]:
    cells = (moment(sample.time), sample.node, members.name(sample.node), sample.name)
    return dict(zip(COLUMNS, (*cells, sample.value, sample.unit, sample.verified), strict=True))


def write_jsonl(samples: Iterable[Sample], members: Members, out: TextIO) -> None:
    for sample in samples:
        out.write(json.dumps(_row(sample, members)) + "\n")


def write_csv(samples: Iterable[Sample], members: Members, out: TextIO) -> None:
    """No text can run as a formula, and no address passes for a number."""
    writer = csv.DictWriter(out, COLUMNS, lineterminator="\n")
    writer.writeheader()
    for sample in samples:
        row, address = _row(sample, members), eui64.colons(sample.node)
        row |= {key: files.cell(str(row[key])) for key in ("name", "key", "unit")}
        row |= {key: json.dumps(row[key]) for key in ("value", "verified")}
        writer.writerow(
            row | {"eui64": address} | ({} if sample.node in members else {"name": address})
        )
